/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps account of execution that could not be observed. */
#ifndef BURST_UNSEEN_H
#define BURST_UNSEEN_H

#include "record/burst/burst.h"

void unseen_add(struct thread *thread, enum mst_cause cause, uint64_t ns);
/* Around a time in which a thread that should be counted runs natively. */
void unseen_begin(struct thread *thread, enum mst_cause cause);
void unseen_end(struct thread *thread);
void unseen_flush(struct thread *thread);
/* Tells the user, once for each cause, why a process is not recorded. */
void unseen_warn(const struct space *space, enum mst_cause cause);

#endif
