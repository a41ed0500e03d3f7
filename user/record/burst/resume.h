/* SPDX-License-Identifier: GPL-2.0 */
/* Decides where a stopped thread goes on: in the cache, natively, or untraced. */
#ifndef BURST_RESUME_H
#define BURST_RESUME_H

#include "record/burst/burst.h"

/* Where it is, with @signal delivered. */
void resume_as_is(struct thread *thread, int signal);
/*
 * For a thread in native code whose stop holds no signal and is not inside a
 * system call. With @due, its trigger has fired. The thread may be destroyed.
 */
void resume_thread(struct thread *thread, bool due);

#endif
