// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "patterns/fold.h"
#include "patterns/list.h"
#include "patterns/shape.h"
#include "util/alloc.h"
#include "util/map.h"

/* Arrays move by whole huge pages, when 32 MiB between them are unused. */
#define GRANULE_SHIFT 21
#define HOLE_GRANULES 16
#define CHUNK 1024

static int by_value(const void *a, const void *b)
{
	return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

/*
 * One instruction may reach the heap, a stack and mappings, which lie terabytes
 * apart: no replay could allocate that. Each address is followed by @reach bytes
 * of repetitions. Returns the number of holes.
 */
static size_t close_holes(uint64_t *addr, size_t count, uint64_t reach)
{
	uint64_t *granules = NULL, closed = 0;
	uint64_t needed = (reach >> GRANULE_SHIFT) + 2;
	size_t capacity = 0, nr_holes = 0;
	struct map moves = { 0 }; /* 1 + the granules by which one moves down */

	for (size_t i = 0; i < count; i++) {
		if (map_get(&moves, addr[i] >> GRANULE_SHIFT))
			continue;
		granules = xgrow(granules, &capacity, moves.count + 1,
				 sizeof(*granules));
		granules[moves.count] = addr[i] >> GRANULE_SHIFT;
		map_put(&moves, addr[i] >> GRANULE_SHIFT, 1);
	}
	if (granules)
		qsort(granules, moves.count, sizeof(*granules), by_value);
	for (size_t i = 1; granules && i < moves.count; i++) {
		uint64_t apart = granules[i] - granules[i - 1];

		if (apart >= needed + HOLE_GRANULES) {
			closed += apart - needed;
			nr_holes++;
		}
		map_put(&moves, granules[i], closed + 1);
	}
	for (size_t i = 0; nr_holes && i < count; i++)
		addr[i] -= (map_get(&moves, addr[i] >> GRANULE_SHIFT) - 1)
			   << GRANULE_SHIFT;
	map_clear(&moves);
	free(granules);
	return nr_holes;
}

/* Takes over @addr. */
static void shape_part(struct pattern_part *part, uint64_t *addr,
		       const struct folding *folding, uint64_t delta)
{
	size_t length = folding->length;
	unsigned int shift = part->candidate->shift;
	uint64_t reach = delta * (folding->count - 1);
	struct range range = range_of(addr, length);

	if ((range.high - range.low) >> GRANULE_SHIFT >= HOLE_GRANULES) {
		part->nr_holes = close_holes(addr, length, reach);
		range = range_of(addr, length);
	}
	for (size_t i = 0; i < length; i++)
		addr[i] = (addr[i] >> shift) - (range.low >> shift);
	part->index = xreallocarray(addr, length, sizeof(*addr));
	part->delta = delta >> shift;
	part->span = ((range.high + reach) >> shift) - (range.low >> shift) + 1;
}

/* False unless each inner index always leads to the same outer one. */
static bool fill_table(struct pattern *pattern, size_t max_length)
{
	const uint64_t *outer = pattern->parts[0].index;
	const uint64_t *inner = pattern->parts[1].index;

	if (pattern->parts[1].span > max_length)
		return false;
	/* Spatter overruns its dense array if the table is the shorter. */
	pattern->table_length = MAX(pattern->parts[1].span, pattern->length);
	pattern->table = xcalloc(pattern->table_length, sizeof(uint64_t));
	for (size_t i = 0; i < pattern->length; i++)
		pattern->table[inner[i]] = outer[i];
	for (size_t i = 0; i < pattern->length; i++)
		if (pattern->table[inner[i]] != outer[i])
			return false;
	return true;
}

bool shape_pattern(struct pattern *pattern, enum pattern_kernel kernel,
		   struct weave *weave, const struct instruction *head,
		   const struct instruction *partner, size_t max_length)
{
	struct folding folding = {
		.shift = { head->candidate.shift,
			   partner ? partner->candidate.shift : 0 },
		.second_stays = is_multi(kernel),
	};

	fold(weave, &folding);
	*pattern = (struct pattern){
		.kernel = kernel,
		.parts[0].candidate = &head->candidate,
		.parts[1].candidate = partner ? &partner->candidate : NULL,
		.nr_parts = partner ? 2 : 1,
		.length = folding.length,
		.count = folding.count,
		.fold = folding.how,
		.is_cut = weave->is_cut,
	};
	for (size_t i = 0; i < pattern->nr_parts; i++) {
		shape_part(&pattern->parts[i], weave->addr[i], &folding,
			   folding.delta[i]);
		weave->addr[i] = NULL;
	}
	weave_free(weave);
	if (!is_multi(kernel) || fill_table(pattern, max_length))
		return true;
	pattern_free(pattern);
	return false;
}

/* As one thread, on an array that starts a line. */
static void measure_replay(const struct pattern *pattern,
			   const struct pattern_part *part, uint32_t element,
			   struct locality *locality)
{
	struct gauge *gauge = gauge_new(element);
	size_t count = 0, length = pattern->length;
	const uint64_t *index = part->index;
	uint64_t chunk[CHUNK];

	for (uint64_t i = 0, shift = 0; i < pattern->count;
	     i++, shift += part->delta) {
		for (size_t j = 0; j < length; j++) {
			chunk[count++] = (index[j] + shift) * element;
			if (count < CHUNK)
				continue;
			gauge_add(gauge, chunk, count);
			count = 0;
		}
	}
	gauge_add(gauge, chunk, count);
	gauge_read(gauge, locality);
	gauge_free(gauge);
}

void measure_part(struct pattern *pattern, size_t number,
		  const struct instruction *instruction)
{
	struct pattern_part *part = &pattern->parts[number];
	uint32_t element = 1U << part->candidate->shift;

	for (struct track *at = instruction->tracks; at; at = at->next)
		part->nr_threads++;
	for (struct track *at = instruction->tracks; at; at = at->next) {
		if (!trail_measure(&at->trail, &part->original)) {
			part->original = (struct locality){ 0 };
			break;
		}
	}
	/* A replay chooses the width of a table's entries as it runs. */
	if (!number || !is_multi(pattern->kernel))
		measure_replay(pattern, part, element, &part->replay);
	if (element == SPATTER_ELEMENT && part->replay.accesses > 0)
		part->spatter = part->replay;
	else
		measure_replay(pattern, part, SPATTER_ELEMENT, &part->spatter);
}

struct estimate pattern_share(const struct pattern *pattern)
{
	struct estimate sum = { 0 };

	for (size_t i = 0; i < pattern->nr_parts; i++) {
		const struct estimate *share =
			&pattern->parts[i].candidate->share;

		sum.value += share->value;
		sum.low += share->low;
		sum.high = fmin(sum.high + share->high, 1);
	}
	return sum;
}

void pattern_free(struct pattern *pattern)
{
	free(pattern->parts[0].index);
	free(pattern->parts[1].index);
	free(pattern->table);
}
