/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a thread's log, as probe.h lays it out, into accesses. */
#ifndef BURST_LOG_H
#define BURST_LOG_H

#include <sys/user.h>

#include "record/burst/cache.h"
#include "record/burst/sampler.h"

struct log_reader {
	struct cache *cache;
	const struct slot *slot;
	struct sampler *sampler;
	uint64_t fs_base;
	/* Where guards are not in the code: leaves out what they do not cover. */
	bool only_guarded;
	uint32_t left_out;
	uint32_t returns; /* among all that was read */
};

/* Positions are values of r11; @from begins a block. False if it is garbage. */
bool log_read(struct log_reader *reader, int64_t from, int64_t to);
/* Completes the record at @position, of a string that was interrupted. */
void log_finish_string(struct slot *slot, int64_t position,
		       const struct user_regs_struct *regs);

#endif
