// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbol/spans.h"
#include "util/alloc.h"
#include "util/order.h"

#define DIGIT_BITS 8
#define DIGIT_MASK ((1U << DIGIT_BITS) - 1)

void spans_add(struct spans *spans, uint64_t start, uint64_t end, uint32_t item)
{
	spans->all = xgrow(spans->all, &spans->capacity, spans->count + 1,
			   sizeof(*spans->all));
	spans->all[spans->count++] = (struct span){ start, end, item, 0 };
}

static void sort_by_digit(struct spans *spans, unsigned int shift,
			  struct span *to)
{
	size_t place[DIGIT_MASK + 2] = { 0 };
	const struct span *from = spans->all;

	for (size_t i = 0; i < spans->count; i++)
		place[(from[i].start >> shift & DIGIT_MASK) + 1]++;
	for (size_t digit = 0; digit < DIGIT_MASK; digit++)
		place[digit + 1] += place[digit];
	for (size_t i = 0; i < spans->count; i++)
		to[place[from[i].start >> shift & DIGIT_MASK]++] = from[i];
}

/* A radix sort, which unlike qsort() is stable, and is several times faster. */
static void sort_by_start(struct spans *spans)
{
	struct span *spare = xcalloc(spans->count, sizeof(*spare));
	uint64_t differing = 0;

	for (size_t i = 0; i < spans->count; i++)
		differing |= spans->all[i].start ^ spans->all[0].start;
	for (unsigned int shift = 0; shift < 64 && differing >> shift;
	     shift += DIGIT_BITS) {
		struct span *sorted = spare;

		sort_by_digit(spans, shift, sorted);
		spare = spans->all;
		spans->all = sorted;
		spans->capacity = spans->count;
	}
	free(spare);
}

/* Goes outwards from span number @place, counted from 1, to one that is open. */
static size_t open_at(const struct spans *spans, size_t place, uint64_t address)
{
	while (place && spans->all[place - 1].end <= address)
		place = spans->all[place - 1].outer;
	return place;
}

void spans_sort(struct spans *spans)
{
	sort_by_start(spans);
	for (size_t i = 0; i < spans->count; i++)
		spans->all[i].outer = open_at(spans, i, spans->all[i].start);
}

static size_t count_started(const struct spans *spans, uint64_t address)
{
	return FIRST_WHERE(i, spans->count, spans->all[i].start > address);
}

const struct span *spans_find(const struct spans *spans, uint64_t address)
{
	size_t place = open_at(spans, count_started(spans, address), address);

	return place ? &spans->all[place - 1] : NULL;
}

uint64_t spans_next_start(const struct spans *spans, uint64_t address)
{
	size_t next = count_started(spans, address);

	return next < spans->count ? spans->all[next].start : UINT64_MAX;
}

uint64_t spans_last_end(const struct spans *spans, uint64_t address)
{
	uint64_t end = 0;

	for (size_t place = count_started(spans, address); place;
	     place = spans->all[place - 1].outer)
		if (spans->all[place - 1].end > end)
			end = spans->all[place - 1].end;
	return end;
}

void spans_free(struct spans *spans)
{
	free(spans->all);
	*spans = (struct spans){ 0 };
}
