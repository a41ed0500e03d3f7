// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/tracts.h"
#include "util/alloc.h"

#define PLOT_SIZE UINT64_C(1024)
#define NR_PLOTS 1024
#define DISTRICT_SIZE (NR_PLOTS * PLOT_SIZE)

/* A block is filed under the smallest unit that is larger than it. */
struct district {
	struct tracts blocks;
	struct tracts *plots; /* NULL, or NR_PLOTS */
};

/* The first that ends after @address. */
static inline size_t first_after(const struct tracts *tracts, uint64_t address)
{
	size_t low = 0, count = tracts->count;

	if (!count)
		return 0;
	for (; count > 1; count -= count / 2)
		low += tracts->all[low + count / 2 - 1].end <= address ?
			       count / 2 :
			       0;
	return low + (tracts->all[low].end <= address);
}

/* The same in a plot, where blocks lie evenly and each probe misses the cache. */
static size_t first_in_plot(const struct tracts *plot, uint64_t address)
{
	size_t at = address % PLOT_SIZE * plot->count / PLOT_SIZE;

	while (at < plot->count && plot->all[at].end <= address)
		at++;
	while (at && plot->all[at - 1].end > address)
		at--;
	return at;
}

/* Clears @range, and with @keep puts it there. */
static void splice(struct tracts *tracts, const struct tract *range, bool keep)
{
	size_t first = first_after(tracts, range->start), end = first;
	struct tract pieces[3];
	size_t count = 0, total;

	while (end < tracts->count && tracts->all[end].start < range->end)
		end++;
	if (end == first && !keep)
		return;
	if (end > first && tracts->all[first].start < range->start) {
		pieces[count] = tracts->all[first];
		pieces[count++].end = range->start;
	}
	if (keep)
		pieces[count++] = *range;
	if (end > first && tracts->all[end - 1].end > range->end) {
		pieces[count] = tracts->all[end - 1];
		pieces[count++].start = range->end;
	}
	total = tracts->count - (end - first) + count;
	if (total > tracts->capacity) {
		/* Not xgrow(): most plots of a sampled trace hold one block. */
		tracts->capacity = total + total / 2;
		tracts->all = xreallocarray(tracts->all, tracts->capacity,
					    sizeof(*range));
	}
	if (first + count != end)
		memmove(tracts->all + first + count, tracts->all + end,
			(tracts->count - end) * sizeof(*range));
	memcpy(tracts->all + first, pieces, count * sizeof(*range));
	tracts->count = total;
}

struct tract tract_clip(struct tract tract, uint64_t address, uint64_t size)
{
	uint64_t last = address | (size - 1);

	tract.start = MAX(tract.start, address & ~(size - 1));
	if (last < tract.end)
		tract.end = last + 1;
	return tract;
}

static void add_district(struct land *land, uint64_t address)
{
	struct tracts *districts = &land->districts;
	size_t at = first_after(districts, address), count = districts->count;
	struct tract district = { .end = UINT64_MAX, .object = count };

	if (at < count && districts->all[at].start <= address)
		return;
	district = tract_clip(district, address, DISTRICT_SIZE);
	splice(districts, &district, true);
	land->contents = xgrow(land->contents, &land->capacity, count + 1,
			       sizeof(*land->contents));
	land->contents[count] = (struct district){ 0 };
}

static struct tracts *plot_at(const struct district *district, uint64_t address)
{
	return &district->plots[address / PLOT_SIZE % NR_PLOTS];
}

/* Clears @part, and keeps it if it is of a block with that @size. */
static void splice_district(struct district *district, struct tract part,
			    uint64_t size)
{
	splice(&district->blocks, &part,
	       size >= PLOT_SIZE && size < DISTRICT_SIZE);
	if (size < PLOT_SIZE && !district->plots)
		district->plots = xcalloc(NR_PLOTS, sizeof(*district->plots));
	while (district->plots && part.start < part.end) {
		struct tract piece = tract_clip(part, part.start, PLOT_SIZE);

		splice(plot_at(district, part.start), &piece, size < PLOT_SIZE);
		part.start = piece.end;
	}
}

static void splice_land(struct land *land, enum layer layer,
			const struct tract *tract, bool keep)
{
	const struct tracts *districts = &land->districts;
	uint64_t size = keep ? tract->end - tract->start : UINT64_MAX;

	if (tract->start >= tract->end)
		return;
	splice(&land->layers[layer], tract,
	       keep && (layer != LAYER_BLOCKS || size >= DISTRICT_SIZE));
	if (layer != LAYER_BLOCKS)
		return;
	if (size < DISTRICT_SIZE) {
		add_district(land, tract->start);
		add_district(land, tract->end - 1);
	}
	for (size_t i = first_after(districts, tract->start);
	     i < districts->count && districts->all[i].start < tract->end; i++)
		splice_district(&land->contents[districts->all[i].object],
				tract_clip(*tract, districts->all[i].start,
					   DISTRICT_SIZE),
				size);
}

void land_put(struct land *land, enum layer layer, const struct tract *tract)
{
	splice_land(land, layer, tract, true);
}

void land_clear(struct land *land, enum layer layer, const struct tract *range)
{
	splice_land(land, layer, range, false);
}

/* If there is none at @address, narrows @gap to where there is none. */
static inline const struct tract *settle(const struct tracts *tracts, size_t at,
					 uint64_t address, struct tract *gap)
{
	if (at < tracts->count) {
		if (tracts->all[at].start <= address)
			return &tracts->all[at];
		gap->end = MIN(gap->end, tracts->all[at].start);
	}
	if (at)
		gap->start = MAX(gap->start, tracts->all[at - 1].end);
	return NULL;
}

static inline const struct tract *search(const struct tracts *tracts,
					 uint64_t address, struct tract *gap)
{
	return settle(tracts, first_after(tracts, address), address, gap);
}

static inline const struct tract *search_layer(const struct land *land,
					       enum layer layer,
					       uint64_t address,
					       struct tract *gap)
{
	const struct tract *found = search(&land->layers[layer], address, gap);
	const struct district *district;
	const struct tracts *plot;

	if (found || layer != LAYER_BLOCKS)
		return found;
	found = search(&land->districts, address, gap);
	if (!found)
		return NULL;
	district = &land->contents[found->object];
	*gap = tract_clip(*gap, address, DISTRICT_SIZE);
	found = search(&district->blocks, address, gap);
	if (found || !district->plots)
		return found;
	*gap = tract_clip(*gap, address, PLOT_SIZE);
	plot = plot_at(district, address);
	return settle(plot, first_in_plot(plot, address), address, gap);
}

const struct tract *land_get(const struct land *land, enum layer layer,
			     uint64_t address)
{
	struct tract gap = { 0 };

	return search_layer(land, layer, address, &gap);
}

struct finding land_find(const struct land *land, uint64_t address, uint64_t ns)
{
	struct tract where = { .end = UINT64_MAX, .until_ns = UINT64_MAX };

	for (enum layer layer = 0; layer < NR_LAYERS; layer++) {
		const struct tract *tract =
			search_layer(land, layer, address, &where);

		if (!tract)
			continue;
		where.start = MAX(where.start, tract->start);
		where.end = MIN(where.end, tract->end);
		if (ns <= tract->until_ns) {
			where.until_ns = tract->until_ns;
			where.object = tract->object;
			return (struct finding){ where, true };
		}
		where.from_ns = MAX(where.from_ns, tract->until_ns + 1);
	}
	return (struct finding){ where, false };
}

void land_free(struct land *land)
{
	for (size_t i = 0; i < land->districts.count; i++) {
		struct district *district = &land->contents[i];

		for (size_t j = 0; district->plots && j < NR_PLOTS; j++)
			free(district->plots[j].all);
		free(district->plots);
		free(district->blocks.all);
	}
	for (enum layer layer = 0; layer < NR_LAYERS; layer++)
		free(land->layers[layer].all);
	free(land->districts.all);
	free(land->contents);
}
