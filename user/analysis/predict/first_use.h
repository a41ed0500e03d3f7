/* SPDX-License-Identifier: GPL-2.0 */
/* An access whose block was not used before in its stretch. */
#ifndef PREDICT_FIRST_USE_H
#define PREDICT_FIRST_USE_H

#include <stdbool.h>
#include <stdint.h>

struct first_use {
	uint64_t block;
	uint32_t space;
	uint32_t site;
	uint32_t part; /* or MST_NO_ID, for one that only shapes the model */
	uint32_t distance_min; /* the blocks of the stretch so far */
	double weight;
	uint8_t draw;

	/* From tail_visit(): */
	bool is_regular; /* it comes back after a fixed time */
	bool was_seen; /* in an earlier window of its thread */
	float unseen_for; /* the thread's sampled accesses since then, or all */
	uint32_t leader; /* a site that sweeps ahead of this one, */
	float lag; /* by so many accesses; or 0 */

	/* From tail_finish(): */
	float cold; /* the chance that the run had not used the block either */
	float time; /* otherwise, the mean accesses since, before the stretch */
	uint8_t fade; /* how fast its site runs out of new blocks, in steps */
	uint8_t tempo; /* the class of its time, for clumps.h */
};

#endif
