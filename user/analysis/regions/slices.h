/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The heatmap's accesses by instruction and object too, so that a page can rank
 * those in any part of it. Bounded: pages are joined, and the rarest instructions
 * of a column lose their names, but no weight is dropped.
 */
#ifndef ANALYSIS_REGIONS_SLICES_H
#define ANALYSIS_REGIONS_SLICES_H

#include "analysis/regions/heatmap.h"

struct slices *slices_new(const struct context *context);
/* @sample lies in that @column of @heatmap. */
void slices_add(struct slices *slices, const struct sample *sample,
		const struct heatmap *heatmap, uint32_t column);
/* @result has the heatmap's tables. Frees @slices. */
void slices_finish(struct slices *slices, struct result *result);

#endif
