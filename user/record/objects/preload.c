// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/objects/fitness.h"
#include "record/objects/preload.h"
#include "util/alloc.h"

#define PATH_SIZE sizeof(ARENA_PLACEHOLDER)
#define FIXED_SIZE (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

extern const char preload_image[], preload_image_end[];

static void name_descriptor(int fd, char path[PATH_SIZE])
{
	snprintf(path, PATH_SIZE, "/proc/%d/fd/%d", getpid(), fd);
}

static struct arena *make_arena(char path[PATH_SIZE])
{
	int fd = memfd_create(ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *arena = MAP_FAILED;

	if (fd < 0)
		return NULL;
	if (!ftruncate(fd, sizeof(struct arena)) &&
	    !fcntl(fd, F_ADD_SEALS, FIXED_SIZE))
		arena = mmap(NULL, sizeof(struct arena), PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);
	if (arena == MAP_FAILED) {
		close(fd);
		return NULL;
	}
	name_descriptor(fd, path);
	return arena;
}

/* A security policy may forbid code in such a file. */
static bool can_run(int fd)
{
	void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	return code != MAP_FAILED && !munmap(code, 1);
}

static bool make_library(const char arena[PATH_SIZE], char path[PATH_SIZE])
{
	size_t size = (uintptr_t)preload_image_end - (uintptr_t)preload_image;
	const char *placeholder =
		memmem(preload_image, size, ARENA_PLACEHOLDER, PATH_SIZE);
	int fd = memfd_create(PRELOAD_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0)
		return false;
	name_descriptor(fd, path);
	if (write(fd, preload_image, size) == (ssize_t)size &&
	    pwrite(fd, arena, PATH_SIZE, placeholder - preload_image) > 0 &&
	    !fcntl(fd, F_ADD_SEALS, FIXED_SIZE | F_SEAL_WRITE) && can_run(fd))
		return true;
	close(fd);
	return false;
}

static bool has_room(void)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) ||
	       limit.rlim_cur >= sizeof(struct arena);
}

struct arena *preload_prepare(const char *program, char ***environment)
{
	char arena_path[PATH_SIZE] = "", path[PATH_SIZE], **longer;
	unsigned long count;
	const char *preloads = environment_preloads(*environment, &count);
	enum fitness fitness;
	struct arena *arena;

	if (!has_room())
		return NULL;
	arena = make_arena(arena_path);
	if (!arena)
		return NULL;
	fitness = program_fitness(program, preloads);
	/* With privileges of our own, our descriptors are closed to others. */
	if (fitness == FIT &&
	    (getauxval(AT_SECURE) || !make_library(arena_path, path)))
		fitness = UNFIT_UNREACHABLE;
	if (fitness != FIT) {
		arena_note_unfit(arena, fitness);
		return arena;
	}
	/* The loader takes the last of several, so the user's stays in place. */
	longer = xcalloc(count + 2, sizeof(*longer));
	memcpy(longer, *environment, count * sizeof(*longer));
	if (asprintf(&longer[count], PRELOAD_VARIABLE "%s:%s", path, preloads) <
	    0)
		out_of_memory();
	*environment = longer;
	return arena;
}
