// SPDX-License-Identifier: GPL-2.0
/* The library is linked to start before all others, the C library included. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/objects/fitness.h"
#include "record/plugin/preload.h"

/* Not const, or the compiler would use the text that msctl replaces. */
char arena_path[] = ARENA_PLACEHOLDER;

static __thread pid_t forking_pid;
static __thread uint64_t fork_ticks;

static void note(enum heap_op_type type, const void *address, size_t bytes,
		 uint64_t ticks)
{
	bool was_in_hook = is_in_hook;

	is_in_hook = true;
	log_change(type, address, bytes, ticks);
	is_in_hook = was_in_hook;
}

static void before_fork(void)
{
	forking_pid = getpid();
	fork_ticks = arena_ticks();
}

static void in_child(void)
{
	log_forget_chunk();
	note(HEAP_FORK, (void *)(uintptr_t)forking_pid, 0, fork_ticks);
}

/* Takes back the last variable, which is ours, also from /proc/PID/environ. */
static void restore_environment(char **environment)
{
	const size_t length = strlen(PRELOAD_VARIABLE);
	unsigned long count;
	char *ours = (char *)environment_preloads(environment, &count);
	size_t folder = strrchr(arena_path, '/') - arena_path;

	if (!count || ours != environment[count - 1] + length ||
	    strncmp(ours, arena_path, folder) != 0)
		return;
	exec_start(ours);
	memset(ours - length, 0, length + strlen(ours));
	environment[count - 1] = NULL;
}

static struct arena *map_arena(void)
{
	int fd = open(arena_path, O_RDWR | O_CLOEXEC);
	void *mapped = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size == sizeof(*arena))
		mapped = mmap(NULL, sizeof(*arena), PROT_READ | PROT_WRITE,
			      MAP_SHARED, fd, 0);
	close(fd);
	if (mapped == MAP_FAILED)
		return NULL;
	madvise(mapped, sizeof(*arena), MADV_DONTDUMP);
	return mapped;
}

static __attribute__((constructor)) void start(int argc, char **argv,
					       char **environment)
{
	int error = errno;

	(void)argc, (void)argv;
	restore_environment(environment);
	arena = map_arena();
	hooks_start();
	shell_start();
	if (arena) {
		note(HEAP_START, start, (uintptr_t)arena, arena_ticks());
		pthread_atfork(before_fork, NULL, in_child);
	}
	errno = error;
}
