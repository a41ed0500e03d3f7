/* SPDX-License-Identifier: GPL-2.0 */
/* Models the reuse that is too long for a window to show. */
#ifndef PREDICT_TAIL_H
#define PREDICT_TAIL_H

#include "analysis/blocks.h"
#include "analysis/predict/first_use.h"
#include "analysis/predict/ledger.h"

struct tail *tail_new(void);
/* Takes every first use, which is access @i of @sample. */
void tail_visit(struct tail *tail, const struct sample *sample, uint32_t i,
		struct first_use *use);
/* Takes the weight and the length of every window, before its first uses. */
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
