// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/metrics/presence.h"
#include "util/alloc.h"
#include "util/map.h"

#define RECENT_BITS 14
#define AHEAD 12

/* For each class, its set in the pool. Set 0 is empty. */
struct record {
	uint32_t sets[NR_CLASSES];
};

struct recent {
	uint64_t block;
	uint64_t tag; /* the epoch and the class */
};

struct presence {
	const struct locality *locality;
	unsigned int shift;
	struct map *spaces; /* from block to 1 + record */
	size_t nr_spaces;
	size_t space_capacity;
	struct record *records;
	size_t nr_records;
	size_t record_capacity;
	struct slot_set *pool;
	size_t nr_sets;
	size_t set_capacity;

	/* Spares the maps the repeats in an epoch: one space in one slot. */
	uint64_t epoch;
	uint32_t space;
	unsigned int slot;
	struct recent recent[1 << RECENT_BITS];
	uint32_t news[MST_WINDOW_MAX];
	uint32_t found
		[MST_WINDOW_MAX]; /* for each, its record and then its set */
};

static uint32_t new_set(struct presence *presence)
{
	presence->pool = xgrow(presence->pool, &presence->set_capacity,
			       presence->nr_sets + 1, sizeof(*presence->pool));
	presence->pool[presence->nr_sets] = (struct slot_set){ 0 };
	return presence->nr_sets++;
}

void presence_clear(struct presence *presence)
{
	while (presence->nr_spaces)
		map_clear(&presence->spaces[--presence->nr_spaces]);
	presence->nr_records = presence->nr_sets = 0;
	new_set(presence);
	presence->epoch++;
}

struct presence *presence_new(const struct context *context)
{
	struct presence *presence = xcalloc(1, sizeof(*presence));

	presence->locality = context->locality;
	presence->shift = context->options->block_shift;
	presence_clear(presence);
	return presence;
}

static struct map *enter(struct presence *presence, uint32_t space,
			 unsigned int slot)
{
	presence->spaces = xgrow(presence->spaces, &presence->space_capacity,
				 space + 1, sizeof(*presence->spaces));
	while (presence->nr_spaces <= space)
		presence->spaces[presence->nr_spaces++] = (struct map){ 0 };
	presence->epoch += space != presence->space || slot != presence->slot;
	presence->space = space;
	presence->slot = slot;
	return &presence->spaces[space];
}

static uint32_t record_of(struct presence *presence, struct map *space,
			  uint64_t block)
{
	uint64_t found = map_get(space, block);

	if (found)
		return found - 1;
	presence->records =
		xgrow(presence->records, &presence->record_capacity,
		      presence->nr_records + 1, sizeof(*presence->records));
	presence->records[presence->nr_records++] = (struct record){ 0 };
	map_put(space, block, presence->nr_records);
	return presence->nr_records - 1;
}

/* Lists the accesses that may be new to the epoch, and returns their number. */
static uint32_t find_news(struct presence *presence,
			  const struct sample *sample, const uint8_t *class_of)
{
	const uint64_t epoch = presence->epoch * NR_CLASSES;
	const struct locality *locality = presence->locality;
	uint32_t nr_news = 0;

	for (uint32_t n = 0; n < locality->nr_firsts; n++) {
		uint32_t i = locality->firsts[n];
		uint64_t block = sample->addr[i] >> presence->shift;
		uint64_t class = class_of[sample->site[i]];
		struct recent *recent =
			&presence->recent[(block +
					   (class << (RECENT_BITS - 2))) %
					  ARRAY_SIZE(presence->recent)];

		presence->news[nr_news] = i;
		nr_news += ((recent->block ^ block) |
			    (recent->tag ^ (epoch + class))) != 0;
		*recent = (struct recent){ block, epoch + class };
	}
	return nr_news;
}

/* Each step would miss the cache, so each has a loop that can look ahead. */
void presence_add(struct presence *presence, const struct sample *sample,
		  const uint8_t *class_of, unsigned int slot)
{
	struct map *space = enter(presence, sample->space, slot);
	uint32_t count = find_news(presence, sample, class_of);
	uint32_t *news = presence->news, *found = presence->found;

	for (uint32_t n = 0; n < count; n++) {
		if (n + AHEAD < count)
			map_prefetch(space, sample->addr[news[n + AHEAD]] >>
						    presence->shift);
		found[n] = record_of(presence, space,
				     sample->addr[news[n]] >> presence->shift);
	}
	for (uint32_t n = 0; n < count; n++) {
		uint32_t *set = &presence->records[found[n]]
					 .sets[class_of[sample->site[news[n]]]];

		if (n + AHEAD < count)
			__builtin_prefetch(
				&presence->records[found[n + AHEAD]]);
		if (!*set)
			*set = new_set(presence);
		found[n] = *set;
	}
	for (uint32_t n = 0; n < count; n++)
		slot_set_add(&presence->pool[found[n]], slot);
}

void presence_regroup(struct presence *presence, const uint8_t to[NR_SLOTS])
{
	for (size_t i = 0; i < presence->nr_sets; i++) {
		struct slot_set moved = { 0 };

		for (int word = 0; word < SLOT_WORDS; word++)
			for (uint64_t bits = presence->pool[i].words[word];
			     bits; bits &= bits - 1)
				slot_set_add(
					&moved,
					to[64 * word + __builtin_ctzll(bits)]);
		presence->pool[i] = moved;
	}
	presence->epoch++;
}

static bool meet(const struct slot_set *a, const struct slot_set *b)
{
	uint64_t common = 0;

	for (int i = 0; i < SLOT_WORDS; i++)
		common |= a->words[i] & b->words[i];
	return common;
}

static bool are_alike(const struct presence *presence, const struct record *a,
		      const struct record *b)
{
	for (int i = 0; i < NR_CLASSES; i++)
		if (memcmp(&presence->pool[a->sets[i]],
			   &presence->pool[b->sets[i]],
			   sizeof(struct slot_set)) != 0)
			return false;
	return true;
}

/* A bit for each class that touched the block in some of @slots. */
static unsigned int classes_in(const struct presence *presence,
			       const struct record *record,
			       const struct slot_set *slots)
{
	unsigned int classes = 0;

	for (int i = 0; i < NR_CLASSES; i++)
		if (record->sets[i])
			classes |= meet(&presence->pool[record->sets[i]], slots)
				   << i;
	return classes;
}

static void share_out(struct metrics *metrics,
		      const uint64_t blocks[1 << NR_CLASSES])
{
	for (unsigned int classes = 1; classes < 1 << NR_CLASSES; classes++) {
		metrics->blocks += blocks[classes];
		for (int i = 0; i < NR_CLASSES; i++)
			if (classes & 1 << i)
				metrics->class_blocks[i] +=
					(double)blocks[classes] /
					__builtin_popcount(classes);
	}
}

void presence_count(const struct presence *presence,
		    const struct presence_query *queries, size_t nr_queries)
{
	uint64_t(*blocks)[1 << NR_CLASSES] =
		xcalloc(nr_queries, sizeof(*blocks));

	/* The blocks of a sweep come in rows that are alike. */
	for (size_t first = 0, end; first < presence->nr_records; first = end) {
		const struct record *record = &presence->records[first];

		end = first + 1;
		while (end < presence->nr_records &&
		       are_alike(presence, record, &presence->records[end]))
			end++;
		for (size_t i = 0; i < nr_queries; i++)
			blocks[i][classes_in(presence, record,
					     &queries[i].slots)] += end - first;
	}
	for (size_t i = 0; i < nr_queries; i++)
		share_out(queries[i].metrics, blocks[i]);
	free(blocks);
}

void presence_free(struct presence *presence)
{
	if (!presence)
		return;
	presence_clear(presence);
	free(presence->spaces);
	free(presence->records);
	free(presence->pool);
	free(presence);
}
