// SPDX-License-Identifier: GPL-2.0
/*
 * A release is noted before it happens and an allocation after, so their times
 * are in order even if another thread gets the same address. operator new needs
 * no hook, since it calls malloc.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "record/plugin/preload.h"

#define HOOKED(each)                                                           \
	each(malloc) each(calloc) each(realloc) each(free) each(memalign)      \
		each(aligned_alloc) each(posix_memalign) each(valloc)          \
			each(pvalloc) each(mmap) each(mremap) each(munmap)     \
				each(dlclose)
#define MEMBER(name) __typeof__(name) *(name);
#define LOOK_UP(name) next.name = dlsym(RTLD_NEXT, #name);

static struct {
	HOOKED(MEMBER)
} next;

static bool is_ready;

/* False for a call by dlsym() itself, which can do without the memory. */
static __attribute__((noinline)) bool get_ready(void)
{
	static __thread bool is_looking;

	if (is_looking)
		return false;
	is_looking = true;
	HOOKED(LOOK_UP)
	is_looking = false;
	__atomic_store_n(&is_ready, true, __ATOMIC_RELEASE);
	return true;
}

static inline bool ready(void)
{
	return __atomic_load_n(&is_ready, __ATOMIC_ACQUIRE) || get_ready();
}

/* True for the thread's outermost hook, which must then call leave(). */
static inline bool enter(void)
{
	bool is_outermost = !is_in_hook;

	is_in_hook = true;
	return is_outermost;
}

static inline void *leave(bool is_outermost, enum heap_op_type type,
			  void *block, size_t bytes, struct caller caller)
{
	if (!is_outermost)
		return block;
	if (block && block != MAP_FAILED)
		log_block(type, block, bytes, caller);
	is_in_hook = false;
	return block;
}

#define ALLOCATE(call, bytes)                                                  \
	({                                                                     \
		bool is_outermost = enter();                                   \
		void *result = ready() ? next.call : NULL;                     \
                                                                               \
		leave(is_outermost, HEAP_ALLOCATE, result, bytes, CALLER);     \
	})

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED void *malloc(size_t bytes)
{
	return ALLOCATE(malloc(bytes), bytes);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	return ALLOCATE(calloc(count, size), count * size);
}

EXPORTED void *memalign(size_t alignment, size_t bytes)
{
	return ALLOCATE(memalign(alignment, bytes), bytes);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes)
{
	return ALLOCATE(aligned_alloc(alignment, bytes), bytes);
}

EXPORTED void *valloc(size_t bytes)
{
	return ALLOCATE(valloc(bytes), bytes);
}

EXPORTED void *pvalloc(size_t bytes)
{
	return ALLOCATE(pvalloc(bytes), bytes);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t bytes)
{
	bool is_outermost = enter();
	int error =
		ready() ? next.posix_memalign(block, alignment, bytes) : ENOMEM;

	leave(is_outermost, HEAP_ALLOCATE, error ? NULL : *block, bytes,
	      CALLER);
	return error;
}

EXPORTED void *realloc(void *old, size_t bytes)
{
	bool is_outermost = enter();
	uint64_t ticks = arena_ticks();
	void *block = ready() ? next.realloc(old, bytes) : NULL;

	if (is_outermost && old && (block || !bytes))
		log_change(HEAP_FREE, old, 0, ticks);
	return leave(is_outermost, HEAP_ALLOCATE, block, bytes, CALLER);
}

EXPORTED void free(void *block)
{
	bool is_outermost;

	if (!block || !ready())
		return;
	is_outermost = enter();
	if (is_outermost)
		log_change(HEAP_FREE, block, 0, arena_ticks());
	next.free(block);
	is_in_hook = !is_outermost;
}

EXPORTED void *mmap(void *hint, size_t bytes, int protection, int flags, int fd,
		    off_t offset)
{
	bool is_outermost = enter();
	void *block = ready() ? next.mmap(hint, bytes, protection, flags, fd,
					  offset) :
				MAP_FAILED;

	return leave(is_outermost, HEAP_MAP, block, bytes, CALLER);
}

EXPORTED __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED void *mremap(void *old, size_t old_bytes, size_t bytes, int flags, ...)
{
	bool is_outermost = enter();
	uint64_t ticks = arena_ticks();
	void *place, *block;
	va_list more;

	va_start(more, flags);
	place = flags & ~MREMAP_MAYMOVE ? va_arg(more, void *) : NULL;
	va_end(more);
	block = ready() ? next.mremap(old, old_bytes, bytes, flags, place) :
			  MAP_FAILED;
	if (is_outermost && block != MAP_FAILED)
		log_change(HEAP_UNMAP, old, old_bytes, ticks);
	return leave(is_outermost, HEAP_MAP, block, bytes, CALLER);
}

EXPORTED int munmap(void *block, size_t bytes)
{
	bool is_outermost = enter();
	uint64_t ticks = arena_ticks();
	int result = ready() ? next.munmap(block, bytes) : -1;

	if (is_outermost && !result)
		log_change(HEAP_UNMAP, block, bytes, ticks);
	is_in_hook = !is_outermost;
	return result;
}

EXPORTED int dlclose(void *library)
{
	int result = ready() ? next.dlclose(library) : -1;

	unwind_forget_code();
	return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static bool is_in_same_file(const void *a, const void *b)
{
	Dl_info first, second;

	return dladdr(a, &first) && dladdr(b, &second) &&
	       first.dli_fbase == second.dli_fbase;
}

/* A program that is not position-independent may have just a stub. */
static bool has_earlier_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	const ElfW(Sym) *symbol = NULL;
	Dl_info info;

	dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT);
	return !is_in_same_file(first, &next) &&
	       !(symbol && symbol->st_shndx == SHN_UNDEF);
}

void hooks_start(void)
{
	if (!ready() || !arena)
		return;
	if (has_earlier_malloc())
		arena->was_bypassed = true;
	else if (!is_in_same_file(next.malloc,
				  dlsym(RTLD_NEXT, "gnu_get_libc_version")))
		arena->has_other_allocator = true;
}
