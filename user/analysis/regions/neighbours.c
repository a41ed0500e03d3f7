// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/regions/affinity.h"
#include "analysis/regions/neighbours.h"
#include "util/alloc.h"

#define LEAVES_MAX 16
/* The hottest blocks of the hottest leaves, against those on both sides. */
#define LEAVES_WITH_BLOCKS 8
#define BLOCKS_A_LEAF 4
#define BLOCKS_MAX (LEAVES_WITH_BLOCKS * BLOCKS_A_LEAF)
#define REACH 8
/* Weaker pairs of blocks are left out. */
#define CLOSE 0.01
#define TEXT_LEAVES 4

struct leaf {
	size_t region;
	uint32_t space;
	struct contents contents;
};

struct hot_block {
	const struct leaf *leaf;
	uint64_t block;
};

struct survey {
	const struct reservoir *reservoir;
	const struct context *context;
	unsigned int shift;
	struct leaf leaves[LEAVES_MAX + 1];
	uint32_t nr_leaves;
	uint32_t place[MST_WINDOW_MAX];
};

static const struct column basis_columns[] = {
	{ "method", NULL, STYLE_TEXT },
	{ "windows", NULL, STYLE_NUMBER },
	{ "of_windows", NULL, STYLE_NUMBER },
};

static const struct layout basis_layout = {
	.key = "affinity",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(basis_columns),
};

static const struct column region_columns[] = {
	{ "region", "region", STYLE_NUMBER }, { NULL, "object", STYLE_TEXT },
	{ "other", "other", STYLE_NUMBER },   { NULL, "object", STYLE_TEXT },
	{ "sd", "SD", STYLE_SHARE },	      { "sa", "SA", STYLE_SHARE },
	{ "si", "SI", STYLE_NUMBER },
};

static const struct layout region_layout = {
	.key = "affinity.regions",
	.audience = FOR_JSON,
	COLUMNS(region_columns),
};

static const struct layout text_layout = {
	.key = "affinity",
	.title = "Affinity of the hottest regions, within windows",
	.audience = FOR_TEXT,
	COLUMNS(region_columns),
};

static const struct column block_columns[] = {
	{ "region", NULL, STYLE_NUMBER }, { "address", NULL, STYLE_ADDRESS },
	{ "offset", NULL, STYLE_NUMBER }, { "sd", NULL, STYLE_SHARE },
	{ "sa", NULL, STYLE_SHARE },	  { "si", NULL, STYLE_NUMBER },
};

static const struct layout block_layout = {
	.key = "affinity.blocks",
	.audience = FOR_JSON,
	COLUMNS(block_columns),
};

static void choose_leaves(struct survey *survey, const struct atlas *atlas)
{
	for (size_t i = 0; i < atlas->nr_regions; i++) {
		struct span span = atlas->regions[i].span;
		uint32_t at = survey->nr_leaves;
		struct leaf leaf;

		if (!atlas->regions[i].is_leaf)
			continue;
		leaf = (struct leaf){ i, atlas->pages[span.first].space,
				      atlas_contents(atlas, span) };
		for (; at && survey->leaves[at - 1].contents.usage.weight <
				     leaf.contents.usage.weight;
		     at--)
			survey->leaves[at] = survey->leaves[at - 1];
		survey->leaves[at] = leaf;
		survey->nr_leaves += survey->nr_leaves < LEAVES_MAX;
	}
}

static bool holds(const struct leaf *leaf, uint32_t space, uint64_t block)
{
	return block - leaf->contents.first_block <=
		       leaf->contents.last_block - leaf->contents.first_block &&
	       space == leaf->space;
}

static uint32_t leaf_of(const struct survey *survey, uint32_t space,
			uint64_t block)
{
	for (uint32_t i = 0; i < survey->nr_leaves; i++)
		if (holds(&survey->leaves[i], space, block))
			return i;
	return NO_PLACE;
}

/* Also counts the uses of each block of the first leaves, in @uses. */
static struct affinity *measure_leaves(struct survey *survey,
				       struct map uses[LEAVES_WITH_BLOCKS])
{
	struct affinity *affinity =
		affinity_new(survey->nr_leaves, survey->nr_leaves);

	for (size_t i = 0; i < survey->reservoir->count; i++) {
		const struct kept_window *window =
			&survey->reservoir->windows[i];

		for (uint32_t j = 0; j < window->count; j++) {
			uint64_t block = window->addr[j] >> survey->shift;
			uint32_t leaf = leaf_of(survey, window->space, block);

			survey->place[j] = leaf;
			if (leaf < LEAVES_WITH_BLOCKS)
				map_put(&uses[leaf], block,
					map_get(&uses[leaf], block) + 1);
		}
		affinity_add(affinity, survey->place, window->count,
			     window->weight);
	}
	return affinity;
}

static void add_closeness(struct table *table, struct closeness closeness)
{
	table_add_real(table, closeness.density);
	table_add_real(table, closeness.anticipation);
	table_add_real(table, closeness.interval);
}

static void add_leaf(struct table *table, const struct survey *survey,
		     uint32_t id)
{
	const struct leaf *leaf = &survey->leaves[id];

	table_add_count(table, leaf->region);
	table_add_text(table, objects_get(survey->context->objects,
					  leaf->contents.object)
				      ->name);
}

static void add_leaf_pairs(struct table *table, const struct survey *survey,
			   const struct affinity *affinity, uint32_t most)
{
	uint32_t count = survey->nr_leaves < most ? survey->nr_leaves : most;

	for (uint32_t i = 0; i < count; i++)
		for (uint32_t j = 0; j < count; j++) {
			if (i == j ||
			    survey->leaves[i].space != survey->leaves[j].space)
				continue;
			add_leaf(table, survey, i);
			add_leaf(table, survey, j);
			add_closeness(table, affinity_get(affinity, i, j));
		}
}

/* Takes the most used block out of @uses, where 1 then stands for none. */
static bool take_hottest(struct map *uses, uint64_t *block)
{
	struct map_entry *best = NULL;

	for (size_t i = 0; i < uses->capacity; i++) {
		struct map_entry *entry = &uses->entries[i];

		if (entry->value > 1 &&
		    (!best || entry->value > best->value ||
		     (entry->value == best->value && entry->key < best->key)))
			best = entry;
	}
	if (!best)
		return false;
	*block = best->key;
	best->value = 1;
	return true;
}

static struct affinity *measure_blocks(struct survey *survey, uint32_t space,
				       const struct map *numbers,
				       uint32_t nr_references)
{
	struct affinity *affinity = affinity_new(nr_references, numbers->count);

	for (size_t i = 0; i < survey->reservoir->count; i++) {
		const struct kept_window *window =
			&survey->reservoir->windows[i];

		if (window->space != space)
			continue;
		for (uint32_t j = 0; j < window->count; j++)
			survey->place[j] =
				map_get(numbers,
					window->addr[j] >> survey->shift) -
				1;
		affinity_add(affinity, survey->place, window->count,
			     window->weight);
	}
	return affinity;
}

static void add_block_pairs(struct table *table, struct survey *survey,
			    const struct hot_block *hot, uint32_t count)
{
	struct map numbers = { 0 };
	struct affinity *affinity;

	for (uint32_t i = 0; i < count; i++)
		map_number(&numbers, hot[i].block);
	for (uint32_t i = 0; i < count; i++)
		for (int offset = -REACH; offset <= REACH; offset++)
			map_number(&numbers, hot[i].block + offset);
	affinity = measure_blocks(survey, hot->leaf->space, &numbers, count);
	for (uint32_t i = 0; i < count; i++)
		for (int offset = -REACH; offset <= REACH; offset++) {
			struct closeness closeness = affinity_get(
				affinity, i,
				map_get(&numbers, hot[i].block + offset) - 1);

			if (!offset || (closeness.density < CLOSE &&
					closeness.anticipation < CLOSE))
				continue;
			table_add_count(table, hot[i].leaf->region);
			table_add_count(table, hot[i].block << survey->shift);
			table_add_signed(table, offset);
			add_closeness(table, closeness);
		}
	affinity_free(affinity);
	map_clear(&numbers);
}

/* One pass over the windows serves all leaves of a space. It empties @uses. */
static void add_blocks(struct table *table, struct survey *survey,
		       struct map uses[LEAVES_WITH_BLOCKS])
{
	for (uint32_t first = 0; first < LEAVES_WITH_BLOCKS; first++) {
		struct hot_block hot[BLOCKS_MAX];
		uint32_t count = 0;

		for (uint32_t i = first; i < LEAVES_WITH_BLOCKS; i++) {
			if (survey->leaves[i].space !=
			    survey->leaves[first].space)
				continue;
			for (int j = 0;
			     j < BLOCKS_A_LEAF &&
			     take_hottest(&uses[i], &hot[count].block);
			     j++)
				hot[count++].leaf = &survey->leaves[i];
			map_clear(&uses[i]);
		}
		if (count)
			add_block_pairs(table, survey, hot, count);
	}
}

static void add_tables(struct survey *survey, struct result *result)
{
	const struct reservoir *reservoir = survey->reservoir;
	bool has_all = reservoir->count == reservoir->nr_offered;
	struct map uses[LEAVES_WITH_BLOCKS] = { 0 };
	struct affinity *affinity = measure_leaves(survey, uses);
	struct table *table = result_add_table(result, &basis_layout);

	table_add_text(table, has_all ? "all windows" :
					"a random part of the windows");
	table_add_count(table, reservoir->count);
	table_add_count(table, reservoir->nr_offered);
	add_leaf_pairs(result_add_table(result, &region_layout), survey,
		       affinity, LEAVES_MAX);
	add_blocks(result_add_table(result, &block_layout), survey, uses);

	table = result_add_table(result, &text_layout);
	add_leaf_pairs(table, survey, affinity, TEXT_LEAVES);
	if (!has_all)
		table->title =
			"Affinity of the hottest regions, estimated from a random part of the windows";
	if (table->nr_cells)
		table->note =
			"SD: the other's share of the accesses between the region's first and last.\n"
			"  SA: how often it comes before the region's next use. SI: accesses until it does.";
	affinity_free(affinity);
}

void neighbours_report(const struct atlas *atlas,
		       const struct reservoir *reservoir,
		       const struct context *context, struct result *result)
{
	static const struct layout null_layout = { .key = "affinity",
						   .shape = SHAPE_NULL,
						   .audience = FOR_JSON };
	struct survey *survey;

	if (!reservoir->nr_offered) {
		struct table *table = result_add_table(result, &text_layout);

		if (atlas->nr_pages)
			table->note =
				"Single samples cannot show affinity; record with --source burst or pt for that.";
		result_add_table(result, &null_layout);
		return;
	}
	survey = xcalloc(1, sizeof(*survey));
	survey->reservoir = reservoir;
	survey->context = context;
	survey->shift = context->options->block_shift;
	choose_leaves(survey, atlas);
	add_tables(survey, result);
	free(survey);
}
