// SPDX-License-Identifier: GPL-2.0
/*
 * A page is resident because something in it was touched, even in a phase that
 * every window missed. Where samples lie close together they tell how full the
 * pages are, and that fill is taken for the rest of their mapping.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/resident.h"

/* Below the number of any mapping, which is even, or odd for a file. */
#define AREA_UNMAPPED 0.5
/* The fill that is assumed counts as much as this many blocks of evidence. */
#define PRIOR_BLOCKS 64

/* The sighted blocks of one mapping. */
struct area {
	const struct layer *resident;
	const struct patch *range;
	struct sighted *first;
	struct sighted *end;
};

static uint64_t blocks_below(uint64_t address, unsigned int shift)
{
	return address ? ((address - 1) >> shift) + 1 : 0;
}

void residency_add(struct residency *residency, const struct mst_event *event,
		   unsigned int shift)
{
	const struct mst_resident *range = &event->resident;
	const struct mst_mapping *mapping = &event->mapping;

	if (event->type == MST_EVENT_MAPPING) {
		bool is_file = mapping->path && *mapping->path == '/' &&
			       mapping->path[1] != '/';

		layer_paint(&residency->areas, mapping->start >> shift,
			    blocks_below(mapping->end, shift),
			    (double)(2 * ++residency->nr_mappings + is_file));
	} else if (event->type == MST_EVENT_RESIDENT && range->bytes &&
		   range->start < range->end) {
		uint64_t start = range->start >> shift;
		uint64_t end = blocks_below(range->end, shift);
		/* Each page may lie in a block of its own. */
		double most = (double)range->bytes *
			      ldexp(1, shift > 12 ? (int)shift - 12 : 0);

		layer_paint(&residency->areas, start, end, AREA_UNMAPPED);
		layer_paint(
			&residency->resident, start, end,
			fmin(most / (double)(range->end - range->start), 1));
	}
}

static bool is_resident(const struct layer *resident, uint64_t block)
{
	return layer_sum(resident, block, block + 1) > 0;
}

static void clip(const struct layer *resident, struct sighted *block,
		 struct resident_sums *sums)
{
	uint64_t next = block->block + block->span;

	if (!is_resident(resident, block->block))
		sums->elsewhere += block->seen.windows == 1 ?
					   sighting_weight(block->seen) :
					   1;
	else if (block->span > 1 && is_resident(resident, next))
		block->stands_for =
			1 + (block->stands_for -
			     1) * layer_sum(resident, block->block + 1, next) /
				    (double)(block->span - 1);
}

/* The kernel maps a file's pages around a fault, so residency says little. */
static double fill_of(const struct area *area)
{
	bool is_file = fmod(area->range->value, 2) == 1;
	double used = is_file ? 0 : PRIOR_BLOCKS, spanned = PRIOR_BLOCKS;

	for (struct sighted *at = area->first; at < area->end; at++) {
		if (!at->span || !is_resident(area->resident, at->block))
			continue;
		used += at->stands_for;
		spanned += layer_sum(area->resident, at->block,
				     at->block + at->span);
	}
	return fmin(used / spanned, 1);
}

/* Shares each hole out to the blocks beside it. Returns what none took. */
static double fill_holes(const struct area *area)
{
	uint64_t from = area->range->start;
	double fill = fill_of(area);
	double rest;

	for (struct sighted *at = area->first; at < area->end; at++) {
		double hole = 0;

		if (from < at->block)
			hole = fill *
			       layer_sum(area->resident, from, at->block);
		at->stands_for += hole / 2;
		(at == area->first ? at : at - 1)->stands_for += hole / 2;
		from = at->block + (at->span ? at->span : 1);
	}
	if (from >= area->range->end)
		return 0;
	rest = fill * layer_sum(area->resident, from, area->range->end);
	if (area->first == area->end)
		return rest;
	area->end[-1].stands_for += rest;
	return 0;
}

static double fill_areas(const struct residency *residency,
			 const struct survey *survey)
{
	struct sighted *at = survey->blocks, *end = at + survey->nr_blocks;
	struct area area = { .resident = &residency->resident };
	double unclaimed = 0;

	for (size_t i = 0; i < residency->areas.count; i++) {
		area.range = &residency->areas.patches[i];
		while (at < end && at->block < area.range->start)
			at++;
		area.first = at;
		while (at < end && at->block < area.range->end)
			at++;
		area.end = at;
		unclaimed += fill_holes(&area);
	}
	return unclaimed;
}

void residency_apply(struct residency *residency, struct survey *survey,
		     bool fill, struct resident_sums *sums)
{
	layer_flatten(&residency->resident);
	layer_flatten(&residency->areas);
	sums->resident += layer_sum(&residency->resident, 0, UINT64_MAX);
	for (size_t i = 0; i < survey->nr_blocks; i++)
		clip(&residency->resident, &survey->blocks[i], sums);
	if (fill && residency->resident.count) {
		sums->blocks += fill_areas(residency, survey);
		sums->filled = true;
	}
	for (size_t i = 0; i < survey->nr_blocks; i++)
		sums->blocks += survey->blocks[i].stands_for;
}

void residency_free(struct residency *residency)
{
	free(residency->resident.patches);
	free(residency->areas.patches);
}
