// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/burst/region.h"
#include "util/alloc.h"

#define MIB (UINT64_C(1) << 20)
#define REGION_NAME "memsamp"

/* Address space only: pages are allocated as they are touched. */
#define CODE_BYTES (128 * MIB)
#define FRUGAL_CODE_BYTES (8 * MIB)
#define FRUGAL_SLOTS 32

/* An unlikely offset in a page, which tells our GS bases from a program's. */
#define SLOT_SKEW 0xa48
#define SLOT_STRIDE                                                            \
	((SLOT_SKEW + sizeof(struct slot) + PAGE_BYTES - 1) & -PAGE_BYTES)

/* Far from heap, stack and mmap's area, and where ThreadSanitizer allows it. */
#define QUIET_ADDRESS UINT64_C(0x555000000000)
#define MMAP_AREA UINT64_C(0x700000000000)

static size_t data_bytes(const struct region *region)
{
	return PAGE_BYTES + region->nr_slots * SLOT_STRIDE;
}

/* Just below a position-independent executable, its globals are in reach. */
static uint64_t choose_address(const struct space *space)
{
	uint64_t first =
		space->image.nr_texts ? space->image.texts[0].header : 0;

	if (first < QUIET_ADDRESS || first >= MMAP_AREA)
		first = QUIET_ADDRESS;
	return (first - space->region.size - 16 * MIB) & -HUGE_PAGE_BYTES;
}

static void unmap_if_vacated(const struct proc_mapping *mapping, void *context)
{
	struct injection *injection = context;
	struct header header;

	if (!mapping->offset &&
	    !strcmp(mapping->path, "/memfd:" REGION_NAME " (deleted)") &&
	    proc_read(injection->thread->space->image.memory_fd, mapping->start,
		      &header, sizeof(header)) &&
	    header.vacated)
		INJECT(injection, SYS_munmap, mapping->start, header.size);
}

/* At the start of a huge page, as it is in the target. */
static void *map_aligned(int fd, size_t size)
{
	char *room = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t skipped = -(uintptr_t)room % HUGE_PAGE_BYTES;
	void *memory;

	if (room == MAP_FAILED)
		return MAP_FAILED;
	memory = mmap(room + skipped, size, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_FIXED, fd, 0);
	if (memory == MAP_FAILED) {
		munmap(room, size + HUGE_PAGE_BYTES);
		return MAP_FAILED;
	}
	if (skipped)
		munmap(room, skipped);
	munmap(room + skipped + size, HUGE_PAGE_BYTES - skipped);
	return memory;
}

/* The seals keep the target from truncating memory that we have mapped. */
static int map_locally(struct region *region, pid_t tid, long remote_fd)
{
	char name[32];
	void *memory = MAP_FAILED;
	int fd, error;

	snprintf(name, sizeof(name), "fd/%ld", remote_fd);
	fd = proc_open(tid, name, O_RDWR | O_NONBLOCK);
	if (fd < 0)
		return -errno;
	if (!fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) &&
	    !ftruncate(fd, (off_t)region->size))
		memory = map_aligned(fd, region->size);
	error = errno;
	close(fd);
	if (memory == MAP_FAILED)
		return -error;
	region->header = memory;
	return 0;
}

/* The file is made in the target, so that no namespace is in the way. */
static long share_by_file(struct injection *injection, uint64_t hint)
{
	struct thread *thread = injection->thread;
	struct region *region = &thread->space->region;
	long result, fd;

	fd = INJECT(injection, SYS_memfd_create,
		    inject_data(injection, REGION_NAME, sizeof(REGION_NAME)),
		    MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return fd;
	result = map_locally(region, thread->tid, fd);
	if (!result)
		result = INJECT(injection, SYS_mmap, hint, region->size,
				PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	INJECT(injection, SYS_close, fd);
	return result;
}

static bool shares_ipc_namespace(pid_t tid)
{
	char path[64], ours[64] = "", theirs[64] = "";

	snprintf(path, sizeof(path), "/proc/%d/ns/ipc", tid);
	return readlink("/proc/self/ns/ipc", ours, sizeof(ours) - 1) > 0 &&
	       readlink(path, theirs, sizeof(theirs) - 1) > 0 &&
	       !strcmp(ours, theirs);
}

/* For a limit on file sizes, or a target with no descriptor to spare. */
static long share_by_segment(struct injection *injection, uint64_t hint)
{
	struct thread *thread = injection->thread;
	struct region *region = &thread->space->region;
	void *memory;
	long result;
	int id;

	if (!shares_ipc_namespace(thread->tid))
		return -EXDEV;
	id = shmget(IPC_PRIVATE, region->size, SHM_NORESERVE | 0700);
	if (id < 0)
		return -errno;
	memory = shmat(id, NULL, 0);
	shmctl(id, IPC_RMID, NULL);
	if (memory == MAP_FAILED)
		return -ENOMEM;
	region->header = memory;
	result = INJECT(injection, SYS_shmat, id, hint, SHM_EXEC);
	if (result >= 0)
		INJECT(injection, SYS_mprotect, result, region->size,
		       PROT_READ | PROT_EXEC);
	return result;
}

static int protect(struct injection *injection, const struct region *region)
{
	long error = INJECT(injection, SYS_madvise, region->address,
			    region->size, MADV_DONTFORK);

	INJECT(injection, SYS_madvise, region->address, region->size,
	       MADV_DONTDUMP);
	if (!error)
		error = INJECT(injection, SYS_mprotect, region->address,
			       data_bytes(region), PROT_READ | PROT_WRITE);
	if (error)
		region_unmap(injection);
	return (int)error;
}

int region_create(struct injection *injection, bool frugal)
{
	struct space *space = injection->thread->space;
	struct region *region = &space->region;
	size_t code_bytes = frugal ? FRUGAL_CODE_BYTES : CODE_BYTES;
	long result;

	image_visit(&space->image, unmap_if_vacated, injection);
	*region = (struct region){ .nr_slots = frugal ? FRUGAL_SLOTS :
							NR_SLOTS_MAX };
	region->size = data_bytes(region) + TABLES_SIZE + code_bytes;
	result = share_by_file(injection, choose_address(space));
	if (result == -EFBIG || result == -EMFILE)
		result = share_by_segment(injection, choose_address(space));
	if (result >= 0) {
		region->address = result;
		result = protect(injection, region);
	}
	if (result < 0 || !region->header) {
		region_destroy(space);
		return result < 0 ? (int)result : -ENOMEM;
	}
	region->header->size = region->size;
	region->owners = xcalloc(region->nr_slots, sizeof(struct thread *));
	cache_init(&space->cache, (char *)region->header + data_bytes(region),
		   region->address + data_bytes(region), code_bytes);
	space->cache.memo = &space->burst->modules.memo;
	space->cache.holdings = &space->holdings;
	space->cache.sieve_seed = space->burst->sampling.subset.seed;
	return 0;
}

void region_unmap(struct injection *injection)
{
	const struct region *region = &injection->thread->space->region;

	INJECT(injection, SYS_munmap, region->address, region->size);
}

void region_destroy(struct space *space)
{
	struct region *region = &space->region;

	if (!region->header)
		return;
	/* A thread that sleeps inside needs its slot and the runtime. */
	if (region->header->vacated)
		madvise((char *)region->header + PAGE_BYTES,
			region->size - PAGE_BYTES, MADV_REMOVE);
	munmap(region->header, region->size);
	free(region->owners);
	*region = (struct region){ 0 };
	cache_free(&space->cache);
}

bool region_take_slot(struct thread *thread)
{
	struct region *region = &thread->space->region;

	for (unsigned int i = 0; !thread->slot && i < region->nr_slots; i++) {
		size_t offset = PAGE_BYTES + i * SLOT_STRIDE + SLOT_SKEW;

		if (region->owners[i])
			continue;
		region->owners[i] = thread;
		thread->slot = (struct slot *)((char *)region->header + offset);
		thread->slot_address = region->address + offset;
		thread->plan.shadow_entry = 0;
		thread->calls_taken = 0;
		memset(thread->slot, 0, offsetof(struct slot, shadow));
		thread->slot->self = thread->slot_address;
		thread->slot->header = region->address;
		thread->slot->seed = thread->space->cache.sieve_seed;
		thread->slot->exit = cache_make_exit(&thread->space->cache, i,
						     thread->slot_address);
		/* Without --callees the guard is never zero, so never outside. */
		thread->slot->guard = !burst_of(thread)->request.callees;
	}
	return thread->slot;
}

void region_return_slot(struct thread *thread)
{
	struct region *region = &thread->space->region;

	if (thread->slot)
		region->owners[(thread->slot_address - region->address) /
			       SLOT_STRIDE] = NULL;
	thread->slot = NULL;
}

bool region_may_set_gs(const struct thread *thread)
{
	int memory_fd = thread->space->image.memory_fd;
	uint64_t base = thread->regs.gs_base, self;
	uint32_t place;

	if (!base || region_overlaps(&thread->space->region, base, 1))
		return true;
	if (base % PAGE_BYTES != SLOT_SKEW)
		return false;
	/* Left by an earlier recording: a handler may still return into its code. */
	if (!proc_read(memory_fd, base + SLOT_SELF, &self, sizeof(self)))
		return true;
	return self == base &&
	       proc_read(memory_fd, base + SLOT_PLACE, &place, sizeof(place)) &&
	       place == PLACE_NATIVE;
}
