/* SPDX-License-Identifier: GPL-2.0 */
/* Passes what a thread did in a leg of its plan on to the sampler. */
#ifndef BURST_ACCOUNT_H
#define BURST_ACCOUNT_H

#include "record/burst/burst.h"

/* How far a thread has come in a leg. */
struct progress {
	int64_t position;
	int64_t next_note;
};

struct progress progress_of(const struct leg *leg);
void account_leg(struct thread *thread, unsigned int index,
		 struct progress end);

/* Whether the leg at an address with this low byte is a last one that logs. */
bool is_last_log(const struct thread *thread, uint8_t leg);
/* Accounts up to the start of a block in that leg, which was reached by @ns. */
void account_last_log(struct thread *thread, int64_t position, uint64_t ns);

#endif
