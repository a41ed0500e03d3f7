/* SPDX-License-Identifier: GPL-2.0 */
/* The distinct blocks that were seen, and how many the whole run touched. */
#ifndef ANALYSIS_BLOCKS_H
#define ANALYSIS_BLOCKS_H

#include "analysis/census.h"

struct blocks *blocks_new(unsigned int block_shift);
void blocks_add(struct blocks *blocks, const struct sample *sample);
uint64_t blocks_seen(const struct blocks *blocks);
/* In bytes, summed over address spaces. */
struct estimate blocks_data_size(const struct blocks *blocks,
				 const struct census *census);
void blocks_free(struct blocks *blocks);

#endif
