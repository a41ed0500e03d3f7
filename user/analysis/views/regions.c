// SPDX-License-Identifier: GPL-2.0
/* Accesses by address: the location tree, a heatmap, and affinity. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/ranking.h"
#include "analysis/regions/heatmap.h"
#include "analysis/regions/neighbours.h"
#include "analysis/regions/slices.h"
#include "util/alloc.h"

#define HOT_SHARE 0.01
#define AFFINITY_ACCESSES (1 << 20)

/* Most accesses of a site fall on the page of its last. */
struct shortcut {
	struct tile_key key;
	uint32_t tile; /* plus one */
};

struct regions {
	const struct context *context;
	struct tiles tiles;
	struct heatmap heatmap;
	struct reservoir reservoir;
	struct slices *slices; /* or NULL */
	uint64_t nr_seen;

	struct shortcut *shortcuts; /* by site */
	size_t nr_sites;
	size_t site_capacity;
	struct map functions; /* each has the id of its first site, plus one */

	/* The tiles with accesses still to be added, and what those share. */
	uint32_t *pending;
	size_t nr_pending;
	size_t pending_capacity;
	double weight;
	uint32_t column;
};

static const struct column columns[] = {
	{ "id", "region", STYLE_NUMBER },
	{ "parent", NULL, STYLE_NUMBER },
	{ "depth", NULL, STYLE_NUMBER },
	{ NULL, "object", STYLE_TEXT },
	{ "object", NULL, STYLE_TEXT },
	{ "object_part", NULL, STYLE_SHARE },
	{ "function", "mostly from", STYLE_TEXT },
	{ "function_part", NULL, STYLE_SHARE },
	{ "space", NULL, STYLE_NUMBER },
	{ "start", "from", STYLE_ADDRESS },
	{ "bytes", "size", STYLE_BYTES },
	{ "blocks", "blocks", STYLE_NUMBER },
	SHARE_COLUMNS,
	{ "distance", "D", STYLE_NUMBER },
};

static const struct layout layout = {
	.key = "regions",
	.title = "Hot ranges of addresses, each above the hot ranges inside it",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

/* 0 if it is not a percentage above 0 and up to 100. */
static double parse_percent(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (strcmp(end, *end ? "%" : "") != 0 ||
	    !(percent >= 0.01 && percent <= 100))
		return 0;
	return percent / 100;
}

static const char *check_hot(const char *text)
{
	return parse_percent(text) > 0 ? NULL : "a percentage from 0.01 to 100";
}

static const struct setting hot_setting = {
	"hot", "PERCENT",
	"regions: the least share that makes a region (default 1)", check_hot
};

static const char *check_affinity(const char *text)
{
	return strcmp(text, "all") == 0 || strcmp(text, "some") == 0 ?
		       NULL :
		       "all or some";
}

static const struct setting affinity_setting = {
	"affinity", "all",
	"regions: from every window, at 8 bytes of memory an access",
	check_affinity
};

static void *begin(const struct context *context)
{
	const char *affinity =
		setting_text(context->options, &affinity_setting);
	struct regions *regions = xcalloc(1, sizeof(*regions));

	regions->context = context;
	if (context->options->for_page)
		regions->slices = slices_new(context);
	regions->reservoir.limit = affinity && strcmp(affinity, "all") == 0 ?
					   UINT64_MAX :
					   AFFINITY_ACCESSES;
	return regions;
}

static void admit_new_sites(struct regions *regions)
{
	const struct mst_site *site;

	while ((site = mst_get_site(regions->context->trace,
				    regions->nr_sites))) {
		uint64_t name =
			function_key(site, site_module(regions->context, site));

		if (!map_get(&regions->functions, name))
			map_put(&regions->functions, name,
				regions->nr_sites + 1);
		regions->shortcuts =
			xgrow(regions->shortcuts, &regions->site_capacity,
			      regions->nr_sites + 1, sizeof(struct shortcut));
		regions->shortcuts[regions->nr_sites++] = (struct shortcut){
			.key.part = map_get(&regions->functions, name) - 1
		};
	}
}

static void add_pending(struct regions *regions)
{
	for (size_t i = 0; i < regions->nr_pending; i++) {
		struct tile *tile = &regions->tiles.list[regions->pending[i]];
		struct usage usage = {
			.seen = tile->count,
			.weight = regions->weight * (double)tile->count,
			.reuse_weight = regions->weight * (double)tile->reuses,
			.distances = regions->weight * (double)tile->distances,
		};

		usage_add(&tile->usage, &usage);
		heatmap_add(&regions->heatmap, &tile->key, regions->column,
			    &usage);
		tile->count = tile->reuses = tile->distances = 0;
	}
	regions->nr_pending = 0;
}

static uint64_t time_of(struct regions *regions,
			const struct mst_window *window)
{
	uint64_t start_ns = mst_get_info(regions->context->trace)->start_ns;

	if (!regions->nr_seen)
		regions->heatmap.has_clock = window->end_ns > 0;
	if (!regions->heatmap.has_clock)
		return regions->nr_seen;
	start_ns += regions->context->options->filter.from_ns;
	return window->start_ns > start_ns ? window->start_ns - start_ns : 0;
}

static void count_accesses(struct regions *regions, const struct sample *sample)
{
	unsigned int shift = regions->context->options->block_shift;

	for (uint32_t i = 0; i < sample->count; i++) {
		struct shortcut *shortcut =
			&regions->shortcuts[sample->site[i]];
		uint64_t block = sample->addr[i] >> shift;
		bool is_reuse = sample->distance[i] != DISTANCE_COLD;
		struct tile *tile;

		if (shortcut->key.place != block / PAGE_BLOCKS ||
		    shortcut->key.object != sample->object[i] ||
		    shortcut->key.space != sample->space || !shortcut->tile) {
			shortcut->key.place = block / PAGE_BLOCKS;
			shortcut->key.object = sample->object[i];
			shortcut->key.space = sample->space;
			shortcut->tile =
				tiles_find(&regions->tiles, &shortcut->key) + 1;
		}
		tile = &regions->tiles.list[shortcut->tile - 1];
		regions->pending[regions->nr_pending] = shortcut->tile - 1;
		regions->nr_pending += !tile->count++;
		tile->blocks |= UINT64_C(1) << block % PAGE_BLOCKS;
		tile->reuses += is_reuse;
		tile->distances += is_reuse ? sample->distance[i] : 0;
	}
}

static void add_sample(void *state, const struct sample *sample)
{
	struct regions *regions = state;
	uint64_t time = time_of(regions, sample->window);

	if (sample->weight != regions->weight ||
	    !heatmap_is_in(&regions->heatmap, regions->column, time)) {
		add_pending(regions);
		regions->weight = sample->weight;
		regions->column = heatmap_column(&regions->heatmap, time);
	}
	admit_new_sites(regions);
	regions->pending = xgrow(regions->pending, &regions->pending_capacity,
				 regions->nr_pending + sample->count,
				 sizeof(*regions->pending));
	count_accesses(regions, sample);
	if (regions->slices)
		slices_add(regions->slices, sample, &regions->heatmap,
			   regions->column);
	regions->nr_seen += sample->count;
	if (sample->window->count > 1)
		reservoir_offer(&regions->reservoir, sample);
}

/* Ranges are known too late to tally each window: take each as all in or out. */
static struct tally widest_tally(const struct census *census,
				 const struct usage *usage)
{
	double share = usage->weight / census->kept.weight;

	return (struct tally){
		.seen = usage->seen,
		.weight = usage->weight,
		.time_ns = census->unit == MST_UNIT_NANOSECONDS ?
				   usage->weight :
				   NAN,
		.squares = share * census->kept.squares,
		.products = share * census->kept.squares,
	};
}

static void add_region(struct table *table, const struct regions *regions,
		       const struct atlas *atlas, size_t id)
{
	const struct context *context = regions->context;
	const struct region *region = &atlas->regions[id];
	struct contents in = atlas_contents(atlas, region->span);
	const char *object = objects_get(context->objects, in.object)->name;
	struct group group = { .tally = widest_tally(&context->census,
						     &in.usage) };
	struct rank rank = rank_of_site(context, in.function);
	int shift = (int)context->options->block_shift;

	rank.group = &group;
	table_add_count(table, id);
	table_add_real(table, region->parent == NO_PARENT ?
				      NAN :
				      (double)region->parent);
	table_add_count(table, region->depth);
	table_add_format(table, "%*s%s%s", 2 * (int)region->depth, "", object,
			 in.object_weight < 0.9 * in.usage.weight ? ", ..." :
								    "");
	table_add_text(table, object);
	table_add_real(table, in.object_weight / in.usage.weight);
	rank_add_function(table, &rank);
	table_add_real(table, in.function_weight / in.usage.weight);
	table_add_count(table, atlas->pages[region->span.first].space);
	table_add_count(table, in.first_block << shift);
	table_add_real(
		table,
		ldexp((double)(in.last_block - in.first_block) + 1, shift));
	table_add_count(table, in.nr_blocks);
	rank_add_share(table, &rank);
	table_add_real(table, in.usage.distances / in.usage.reuse_weight);
}

static void finish(void *state, struct result *result)
{
	struct regions *regions = state;
	const struct context *context = regions->context;
	const char *hot = setting_text(context->options, &hot_setting);
	struct table *table = result_add_table(result, &layout);
	struct atlas atlas;

	add_pending(regions);
	tiles_sort(&regions->tiles);
	atlas_make(&atlas, &regions->tiles,
		   hot ? parse_percent(hot) : HOT_SHARE);
	for (size_t i = 0; i < atlas.nr_regions && i < context->options->top;
	     i++)
		add_region(table, regions, &atlas, i);
	if (atlas.nr_regions)
		table->note =
			"blocks: those that were seen. D: mean reuse distance, within windows that follow each other.";
	heatmap_finish(&regions->heatmap, &atlas, context, result);
	if (regions->slices)
		slices_finish(regions->slices, result);
	neighbours_report(&atlas, &regions->reservoir, context, result);

	atlas_free(&atlas);
	tiles_free(&regions->tiles);
	reservoir_free(&regions->reservoir);
	map_clear(&regions->functions);
	free(regions->shortcuts);
	free(regions->pending);
	free(regions);
}

const struct view regions_view = {
	.name = "regions",
	.purpose = "hot address ranges, a heatmap and their affinity",
	.needs = NEEDS_DISTANCES | NEEDS_OBJECTS,
	.settings = (const struct setting *const[]){ &hot_setting,
						     &affinity_setting, NULL },
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
