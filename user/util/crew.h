/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that take jobs from one queue. They start when there is work for them. */
#ifndef UTIL_CREW_H
#define UTIL_CREW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CREW_MAX 1024

struct job {
	void (*run)(void *argument);
	void *argument;

	/* The crew's own, and zero at first. */
	struct job *next;
	bool is_done;
};

/* @size counts the caller. Returns NULL where that is to work alone. */
struct crew *crew_new(size_t size);
size_t crew_size(const struct crew *crew);
/* Jobs may post others. @job must last until it has been waited for. */
void crew_post(struct crew *crew, struct job *job);
/*
 * Only for the thread that made the crew, which takes jobs in the meantime.
 * @job need not have been posted yet.
 */
void crew_wait(struct crew *crew, const struct job *job);
/* The CPU time that this thread has spent there. */
uint64_t crew_waited_ns(const struct crew *crew);
/* @crew may be NULL. All jobs must be done. */
void crew_free(struct crew *crew);

#endif
