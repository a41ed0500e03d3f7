/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that share out a few tasks, again and again. */
#ifndef UTIL_CREW_H
#define UTIL_CREW_H

#include <stddef.h>
#include <stdint.h>

struct task {
	void (*run)(void *shared, size_t argument);
	size_t argument;
	uint64_t last_ns; /* what it took, so that long ones can start first */
};

/* With the caller, a thread for each CPU that it may use, up to @most. */
struct crew *crew_new(size_t most);
/* Returns when all are done. It reorders @tasks. */
void crew_run(struct crew *crew, struct task *tasks, size_t count,
	      void *shared);
/* @crew may be NULL. */
void crew_free(struct crew *crew);

#endif
