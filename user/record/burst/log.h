/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a thread's log, as probe.h lays it out, into accesses and their path. */
#ifndef BURST_LOG_H
#define BURST_LOG_H

#include <sys/user.h>

#include "record/burst/block.h"
#include "record/burst/sampler.h"

/* Where a thread was taken out of a block whose start it had logged. */
struct log_stop {
	uint64_t pc; /* 0 if it was not */
	bool has_accesses_left;
};

/* Values of r11 or of the slot's next_note. */
struct log_range {
	int64_t from;
	int64_t to;
};

struct log_reader {
	struct cache *cache;
	const struct slot *slot;
	struct sampler *sampler;
	uint64_t fs_base;
	struct log_range slots; /* from the start of a block */
	struct log_range notes; /* "from" moves on as they are read */
	struct log_stop stop;
	/* Where guards are not in the code: leaves out what they do not cover. */
	bool only_guarded;
	uint32_t left_out;
	uint32_t returns; /* among all that was read */

	/* The block that is being read. */
	struct log_block *block;
	bool is_sieved; /* it is for the hashed stream alone */
	struct cut listed; /* what lies before is in a path, or in none */
	uint8_t done; /* of its accesses */
	uint8_t lanes; /* that were active, if it has any */
};

/* False if the log is garbage. */
bool log_read(struct log_reader *reader);
/* The same for the sieve's notes of a counting leg, up to the slots' "to". */
bool log_read_sieved(struct log_reader *reader);
/* Completes the record at index @at, of a string that was interrupted. */
void log_finish_string(struct slot *slot, size_t at,
		       const struct user_regs_struct *regs);

#endif
