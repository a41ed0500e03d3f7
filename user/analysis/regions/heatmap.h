/* SPDX-License-Identifier: GPL-2.0 */
/* Accesses and reuse distance by address and time, in bounded memory. */
#ifndef ANALYSIS_REGIONS_HEATMAP_H
#define ANALYSIS_REGIONS_HEATMAP_H

#include "analysis/regions/zoom.h"
#include "analysis/view.h"

#define HEATMAP_COLUMNS 128

/* All zero is empty. Both grains double whenever they must. */
struct heatmap {
	struct tiles tiles;
	unsigned int page_shift;
	unsigned int time_shift;
	uint32_t nr_columns;
	bool has_clock; /* else its time is the count of accesses seen */
};

/* The column for @time. It may renumber all others. */
uint32_t heatmap_column(struct heatmap *heatmap, uint64_t time);
bool heatmap_is_in(const struct heatmap *heatmap, uint32_t column,
		   uint64_t time);
void heatmap_add(struct heatmap *heatmap, const struct tile_key *page,
		 uint32_t column, const struct usage *usage);
/* Frees what @heatmap holds. */
void heatmap_finish(struct heatmap *heatmap, const struct atlas *atlas,
		    const struct context *context, struct result *result);

#endif
