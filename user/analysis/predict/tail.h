/* SPDX-License-Identifier: GPL-2.0 */
/* Models the reuse that is too long for a window to show. */
#ifndef PREDICT_TAIL_H
#define PREDICT_TAIL_H

#include "analysis/blocks.h"
#include "analysis/predict/ledger.h"

/* An access whose block was not used before in its stretch. */
struct first_use {
	uint64_t block;
	uint32_t space;
	uint32_t site;
	uint32_t part; /* or MST_NO_ID, for one that only shapes the model */
	uint32_t distance_min; /* the blocks of the stretch so far */
	uint8_t draw;
	bool is_regular; /* its site sweeps over memory */
	double weight;

	/* From tail_finish(): */
	float cold; /* the chance that the run had not used the block either */
	uint8_t fade; /* how fast its site runs out of new blocks, in steps */
	float time; /* otherwise, the mean accesses since, before the stretch */
};

struct tail *tail_new(void);
/* Takes every first use, which is access @i of @sample, and sets is_regular. */
void tail_visit(struct tail *tail, const struct sample *sample, uint32_t i,
		struct first_use *use);
/* Takes the weight and the length of every window. */
void tail_add_window(struct tail *tail, const struct sample *sample);
/* Of very many, a weighted sample is kept. */
void tail_add_use(struct tail *tail, const struct first_use *use);

void tail_finish(struct tail *tail, const struct blocks *blocks,
		 const struct census *census);
const struct first_use *tail_uses(const struct tail *tail, size_t *count);
/* In a cache of so many @blocks. */
double tail_miss_chance(const struct tail *tail, const struct first_use *use,
			double blocks);
void tail_free(struct tail *tail);

#endif
