// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "patterns/packed.h"
#include "util/alloc.h"

/* Each is followed by 64 bits. */
#define MARK_ONES INT32_MIN
#define MARK_LONG (INT32_MIN + 1)
#define MARKED_WORDS 3

static void add_marked(struct packed *packed, int32_t mark, uint64_t value)
{
	packed->words[packed->count] = mark;
	memcpy(packed->words + packed->count + 1, &value, sizeof(value));
	packed->count += MARKED_WORDS;
}

size_t packed_add(struct packed *packed, int64_t step)
{
	size_t before = packed->capacity;

	if (packed->count + 2 * MARKED_WORDS > before)
		packed->words = xgrow(packed->words, &packed->capacity,
				      packed->count + 2 * MARKED_WORDS,
				      sizeof(*packed->words));
	if (packed->nr_ones)
		add_marked(packed, MARK_ONES, packed->nr_ones);
	packed->nr_ones = 0;
	if (step > MARK_LONG && step <= INT32_MAX)
		packed->words[packed->count++] = (int32_t)step;
	else
		add_marked(packed, MARK_LONG, step);
	return (packed->capacity - before) * sizeof(*packed->words);
}

void packed_visit(const struct packed *packed,
		  void (*visit)(void *context, uint64_t index), void *context)
{
	uint64_t index = 0, value;

	for (size_t i = 0; i < packed->count; i++) {
		int32_t word = packed->words[i];

		if (word > MARK_LONG) {
			visit(context, index += word);
			continue;
		}
		memcpy(&value, packed->words + i + 1, sizeof(value));
		i += MARKED_WORDS - 1;
		if (word == MARK_LONG)
			visit(context, index += value);
		while (word == MARK_ONES && value--)
			visit(context, ++index);
	}
	for (uint64_t i = 0; i < packed->nr_ones; i++)
		visit(context, ++index);
}

void packed_free(struct packed *packed)
{
	free(packed->words);
	*packed = (struct packed){ 0 };
}
