// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/metrics/parts.h"
#include "analysis/places.h"
#include "util/alloc.h"
#include "util/order.h"

/* With fewer windows, most estimates of a footprint are far off. */
#define WINDOWS_MIN 30

struct part_cache {
	struct parts kinds[NR_PART_KINDS];
};

/* An origin, in the part that has this key. */
struct member {
	uint64_t key;
	const struct origin *origin;
	enum mst_class class;
};

static uint64_t key_of(const struct context *context, enum part_kind kind,
		       const struct origin *origin)
{
	const struct mst_site *site =
		mst_get_site(context->trace, origin->site);

	switch (kind) {
	case PART_FUNCTION:
		return function_key(site, site_module(context, site));
	case PART_LINE:
		return line_key(site, site_module(context, site));
	case PART_OBJECT:
		return origin->object;
	case PART_THREAD:
		return origin->thread;
	default:
		return 0;
	}
}

static int by_origin(const struct origin *left, const struct origin *right)
{
	if (left->space != right->space)
		return COMPARE(left->space, right->space);
	if (left->site != right->site)
		return COMPARE(left->site, right->site);
	if (left->object != right->object)
		return COMPARE(left->object, right->object);
	return COMPARE(left->thread, right->thread);
}

static int by_part_and_space(const void *a, const void *b)
{
	const struct member *left = a, *right = b;

	if (left->key != right->key)
		return COMPARE(left->key, right->key);
	return by_origin(left->origin, right->origin);
}

static int hotter_first(const void *a, const void *b)
{
	const struct part *left = a, *right = b;
	int order = COMPARE(activity_weight(&right->metrics.activity),
			    activity_weight(&left->metrics.activity));

	return order ? order : by_origin(left->hottest, right->hottest);
}

static double estimate_blocks(const struct touches *touches)
{
	struct extent extent = { 0 };
	struct map sightings = { 0 };

	for (size_t i = 0; i <= touches->mask; i++) {
		const struct touch *touch = &touches->slots[i];
		union sighting seen = { .windows = touch->windows,
					.weight_log = touch->weight_log,
					.first = touch->window,
					.last = touch->window };

		if (touch->count)
			map_put(&sightings, touch->block, seen.bits);
	}
	extent_add(&extent, &sightings);
	map_clear(&sightings);
	return extent.blocks;
}

static void unite(struct touches *all, const struct touches *touches)
{
	/* They come in the order of their hashes, and would crowd a small table. */
	touches_reserve(all, all->count + touches->count);
	for (size_t i = 0; i <= touches->mask; i++)
		if (touches->slots[i].count)
			touches_add(all, &touches->slots[i]);
}

/* The blocks of @all that @touches has, each in proportion to its accesses. */
static double share_blocks(const struct touches *all,
			   const struct touches *touches)
{
	double blocks = 0;

	for (size_t i = 0; i <= touches->mask; i++) {
		const struct touch *touch = &touches->slots[i];

		if (touch->count)
			blocks += (double)touch->count /
				  touches_probe(all, touch->block)->count;
	}
	return blocks;
}

/* Takes members that share a part and an address space. */
static void add_blocks(struct metrics *metrics, const struct member *members,
		       size_t count, bool estimates)
{
	const struct touches *all = &members->origin->touches;
	struct touches united = { 0 };
	bool mixed = false;

	for (size_t i = 0; count > 1 && i < count; i++) {
		unite(&united, &members[i].origin->touches);
		mixed |= members[i].class != members->class;
		all = &united;
	}
	metrics->blocks += all->count;
	if (!mixed)
		metrics->class_blocks[members->class] += (double)all->count;
	for (size_t i = 0; mixed && i < count; i++)
		metrics->class_blocks[members[i].class] +=
			share_blocks(all, &members[i].origin->touches);
	if (estimates)
		metrics->estimated_blocks += estimate_blocks(all);
	touches_clear(&united);
}

static void add_member(struct part *part, const struct member *member,
		       enum part_kind kind)
{
	struct metrics *metrics = &part->metrics;
	struct activity activity = member->origin->activity;

	/* Of an implied load, neither the line nor the address is known. */
	if (kind == PART_LINE || kind == PART_OBJECT) {
		activity.implied = 0;
		activity.implied_weight = 0;
	}
	activity_add(&metrics->activity, &activity);
	metrics->class_weight[member->class] += activity.weight;
	metrics->class_fresh[member->class] += activity.fresh;
	if (activity.weight > part->hottest->activity.weight)
		part->hottest = member->origin;
}

static struct member *sort_members(const struct context *context,
				   enum part_kind kind)
{
	const struct locality *locality = context->locality;
	struct member *members =
		xcalloc(locality->nr_origins, sizeof(*members));

	for (size_t i = 0; i < locality->nr_origins; i++) {
		const struct origin *origin = locality->origins[i];

		members[i] =
			(struct member){ key_of(context, kind, origin), origin,
					 sites_classify(&context->sites,
							origin->site) };
	}
	qsort(members, locality->nr_origins, sizeof(*members),
	      by_part_and_space);
	return members;
}

bool parts_are_estimated(const struct context *context)
{
	return context->census.unit == MST_UNIT_ACCESSES &&
	       context->locality->nr_sampled >= WINDOWS_MIN;
}

static void sum_parts(struct parts *parts, const struct context *context,
		      enum part_kind kind)
{
	struct member *members = sort_members(context, kind);
	size_t count = context->locality->nr_origins, capacity = 0;
	bool estimates = parts_are_estimated(context);

	for (size_t first = 0, end = 0; first < count; first = end) {
		const struct member *leader = &members[first];
		struct part *part;

		parts->list = xgrow(parts->list, &capacity, parts->count + 1,
				    sizeof(*parts->list));
		if (!first || leader->key != leader[-1].key)
			parts->list[parts->count++] =
				(struct part){ .hottest = leader->origin };
		part = &parts->list[parts->count - 1];
		while (end < count && members[end].key == leader->key &&
		       members[end].origin->space == leader->origin->space)
			add_member(part, &members[end++], kind);
		add_blocks(&part->metrics, leader, end - first, estimates);
	}
	free(members);
}

const struct parts *parts_of(const struct context *context, enum part_kind kind)
{
	struct parts *parts = &context->parts->kinds[kind];

	if (parts->count || !context->locality->nr_origins)
		return parts;
	sum_parts(parts, context, kind);
	qsort(parts->list, parts->count, sizeof(*parts->list), hotter_first);
	for (size_t i = 0; i < parts->count; i++)
		map_put(&parts->by_key,
			key_of(context, kind, parts->list[i].hottest), i + 1);
	return parts;
}

const struct part *parts_find(const struct parts *parts, uint64_t key)
{
	uint64_t found = map_get(&parts->by_key, key);

	return found ? &parts->list[found - 1] : NULL;
}

struct part_cache *part_cache_new(void)
{
	return xcalloc(1, sizeof(struct part_cache));
}

void part_cache_free(struct part_cache *cache)
{
	for (int i = 0; cache && i < NR_PART_KINDS; i++) {
		free(cache->kinds[i].list);
		map_clear(&cache->kinds[i].by_key);
	}
	free(cache);
}
