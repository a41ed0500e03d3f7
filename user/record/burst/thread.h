/* SPDX-License-Identifier: GPL-2.0 */
/* The life of a traced thread. */
#ifndef BURST_THREAD_H
#define BURST_THREAD_H

#include "record/burst/burst.h"

struct thread *thread_find(struct burst *burst, pid_t tid);
struct thread *thread_create(struct space *space, pid_t pid, pid_t tid,
			     bool from_birth);
/* For the first stop of a child or thread that a traced one has made. */
struct thread *thread_adopt(struct burst *burst, pid_t tid);
/* For the stop after an exec: returns the thread in its new address space. */
struct thread *thread_after_exec(struct burst *burst, pid_t pid);

/* Hands over what it has done so far. */
void thread_flush(struct thread *thread);
/* Closes its accounts. It is outside the cache, or will never run again. */
void thread_finish(struct thread *thread, enum mst_cause why);
/* Also destroys its space, if it was the last there. */
void thread_destroy(struct thread *thread, enum mst_cause why);

#endif
