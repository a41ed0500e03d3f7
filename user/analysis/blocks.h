/* SPDX-License-Identifier: GPL-2.0 */
/* The distinct blocks that were seen, and how many the whole run touched. */
#ifndef ANALYSIS_BLOCKS_H
#define ANALYSIS_BLOCKS_H

#include "analysis/extent.h"
#include "analysis/predict/scaling.h"
#include "analysis/view.h"

/* --method, which chooses how data size is estimated. */
extern const struct setting size_method_setting;

struct blocks *blocks_new(const struct context *context);
void blocks_add(struct blocks *blocks, const struct sample *sample);
void blocks_add_event(struct blocks *blocks, const struct mst_event *event,
		      uint32_t space);
/* False for a stream that is of no use at this block size. */
bool blocks_can_use(const struct mst_hashed *hashed, unsigned int block_shift);
void blocks_add_hashed(struct blocks *blocks, const struct mst_hashed *hashed,
		       const struct sample *sample);
/* @blocks may be NULL. */
void blocks_free(struct blocks *blocks);

/* In windows. */
uint64_t blocks_seen(const struct blocks *blocks);
/* Whether most of what was sampled came as single accesses. */
bool blocks_are_points(const struct blocks *blocks);
/* In bytes, summed over address spaces. @census is of what was added. */
struct estimate blocks_data_size(const struct blocks *blocks,
				 const struct census *census);
/* What each block of @space that a window saw stands for. */
struct survey blocks_survey(const struct blocks *blocks,
			    const struct census *census, uint32_t space);
/* The recording as if its lowest ratio had been @factor times lower all along. */
struct yield blocks_thinned(const struct blocks *blocks, double factor);

#endif
