/* SPDX-License-Identifier: GPL-2.0 */
/* Reuse distances within the hashed subset of blocks, whose rate may fall. */
#ifndef PREDICT_SUBSET_H
#define PREDICT_SUBSET_H

#include "analysis/sample.h"

struct subset *subset_new(unsigned int block_shift);
/*
 * The distance of each access of @sample among the blocks that the rate of
 * @hashed selects, until the next call.
 */
const uint32_t *subset_measure(struct subset *subset,
			       const struct mst_hashed *hashed,
			       const struct sample *sample);
void subset_free(struct subset *subset);

#endif
