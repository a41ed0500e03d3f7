/* SPDX-License-Identifier: GPL-2.0 */
/* The life of an address space. */
#ifndef BURST_SPACE_H
#define BURST_SPACE_H

#include "record/burst/burst.h"

struct space *space_create(struct burst *burst, pid_t pid);
/* It has no threads left. Drops the lock for a moment. */
void space_destroy(struct space *space);

/*
 * Brings what is known of the space up to date through a stopped thread, and
 * refuses it if it is not safe to enter. Returns whether it is.
 */
bool space_inspect(struct thread *thread);
/* After a system call that may have changed executable mappings. */
void space_refresh(struct space *space);
/* Gives a thread of an inspected space its slot, and the space its region. */
bool space_equip(struct thread *thread);
/* Drops all translations. */
void space_flush(struct space *space);
void space_refuse(struct space *space, enum mst_cause cause);
/* From now on, nothing of ours makes a system call in it. */
void space_seal(struct space *space);

/* Whether no thread is in the region, or can get there. */
bool space_is_vacant(const struct space *space);
/* Makes it so, at the price of breaking into system calls. */
void space_vacate(struct space *space);
/* Takes a vacant region out of the target, through a stopped thread. */
bool space_unmap(struct thread *thread);
void space_report_mappings(struct space *space);

#endif
