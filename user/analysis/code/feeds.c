// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/code/feeds.h"
#include "analysis/dependence.h"
#include "util/alloc.h"

/* A site that is fed anew less often than this computes its addresses. */
#define FED_PART 0.25
/* A chain is followed through the feeders with this part of a site's feeding. */
#define LINK_PART 0.125
#define RECENT_BITS 12

/* How often one site fed another. Ids count from 1, and 0 ends a list. */
struct link {
	double weight;
	uint32_t feeder;
	uint32_t next; /* of the same site */
};

struct fed_site {
	double weight; /* of all its links */
	struct tally lanes;
	uint32_t links;
	uint32_t search; /* the last that came by */
};

/* Counts for a link that have not been added to it yet. */
struct recent {
	uint64_t key;
	double weight;
};

struct feeds {
	const struct context *context;
	struct dependence *dependence;
	bool has_paths;
	feeder *last_feeder; /* by site */
	size_t feeder_capacity;
	struct fed_site *sites;
	size_t site_capacity;
	struct map link_ids;
	struct link *links;
	size_t link_capacity;

	uint32_t nr_searches;
	uint32_t *to_search;
	struct recent recent[1 << RECENT_BITS];
};

struct feeds *feeds_new(const struct context *context)
{
	struct feeds *feeds = xcalloc(1, sizeof(*feeds));

	feeds->context = context;
	feeds->dependence = dependence_new(context->trace);
	return feeds;
}

static void settle(struct feeds *feeds, struct recent *recent)
{
	struct fed_site *site = &feeds->sites[recent->key >> 32];
	uint64_t id;

	if (!(recent->weight > 0))
		return;
	id = map_get(&feeds->link_ids, recent->key);
	if (!id) {
		id = feeds->link_ids.count + 1;
		map_put(&feeds->link_ids, recent->key, id);
		feeds->links = xgrow(feeds->links, &feeds->link_capacity,
				     id + 1, sizeof(*feeds->links));
		feeds->links[id] =
			(struct link){ 0, (uint32_t)recent->key, site->links };
		site->links = id;
	}
	feeds->links[id].weight += recent->weight;
	site->weight += recent->weight;
	recent->weight = 0;
}

static void count_link(struct feeds *feeds, uint64_t key, double weight)
{
	struct recent *recent =
		&feeds->recent[key * UINT64_C(0x9e3779b97f4a7c15) >>
			       (64 - RECENT_BITS)];

	if (recent->key != key) {
		settle(feeds, recent);
		recent->key = key;
	}
	recent->weight += weight;
}

/* A feeder that served the site's last access too is a base, not an index. */
static void count_links(struct feeds *feeds, const struct sample *sample,
			const feeder *column)
{
	const uint32_t *sites = sample->site, *index = sample->index;
	feeder *last = feeds->last_feeder;

	for (size_t i = 0, end = sample->count; i < end; i++) {
		feeder load = column[index ? index[i] : i];
		uint64_t site = sites[i];

		if (load == last[site])
			continue;
		last[site] = load;
		if (load)
			count_link(feeds, site << 32 | feeder_site(load),
				   sample->weight);
	}
}

static void count_lanes(struct feeds *feeds, const struct sample *sample,
			const bool *is_lane)
{
	for (uint32_t i = 0; i < sample->count; i++) {
		struct tally *lanes = &feeds->sites[sample->site[i]].lanes;

		if (is_lane[sample->index ? sample->index[i] : i] &&
		    (!i || sample->site[i] == sample->site[i - 1])) {
			lanes->seen++;
			lanes->weight += sample->weight;
		}
	}
}

void feeds_add(struct feeds *feeds, const struct sample *sample)
{
	const struct fed *fed = dependence_add(feeds->dependence,
					       sample->window, sample->thread);
	size_t nr_sites = feeds->context->sites.count;

	if (!fed || !sample->count)
		return;
	feeds->has_paths = true;
	feeds->last_feeder =
		xextend(feeds->last_feeder, &feeds->feeder_capacity, nr_sites,
			sizeof(feeder));
	feeds->sites = xextend(feeds->sites, &feeds->site_capacity, nr_sites,
			       sizeof(*feeds->sites));
	count_links(feeds, sample, fed->address);
	if (fed->is_lane)
		count_lanes(feeds, sample, fed->is_lane);
}

static bool feeds_itself(struct feeds *feeds, uint32_t start)
{
	uint32_t search = ++feeds->nr_searches;
	size_t count = 0;

	feeds->to_search[count++] = start;
	while (count) {
		const struct fed_site *site =
			&feeds->sites[feeds->to_search[--count]];

		for (uint32_t id = site->links; id;
		     id = feeds->links[id].next) {
			const struct link *link = &feeds->links[id];

			if (link->weight < LINK_PART * site->weight ||
			    feeds->sites[link->feeder].search == search)
				continue;
			if (link->feeder == start)
				return true;
			feeds->sites[link->feeder].search = search;
			feeds->to_search[count++] = link->feeder;
		}
	}
	return false;
}

static const struct link *heaviest_link(const struct feeds *feeds,
					const struct fed_site *site)
{
	const struct link *best = &feeds->links[site->links];

	for (uint32_t id = site->links; id; id = feeds->links[id].next) {
		const struct link *link = &feeds->links[id];

		if (link->weight > best->weight ||
		    (link->weight == best->weight &&
		     link->feeder < best->feeder))
			best = link;
	}
	return best;
}

static void prepare_to_judge(struct feeds *feeds)
{
	for (size_t i = 0; i < ARRAY_SIZE(feeds->recent); i++)
		settle(feeds, &feeds->recent[i]);
	feeds->to_search = xcalloc(feeds->site_capacity, sizeof(uint32_t));
}

struct feeding feeds_judge(struct feeds *feeds, uint32_t id)
{
	struct feeding feeding = { ADDRESSING_UNKNOWN, MST_NO_ID, NAN };
	const struct fed_site *site;
	const struct link *link;
	double runs;

	if (!feeds->has_paths || id >= feeds->site_capacity)
		return feeding;
	if (!feeds->to_search)
		prepare_to_judge(feeds);
	site = &feeds->sites[id];
	runs = feeds->context->sites.stats[id].weight - site->lanes.weight;
	feeding.addressing = ADDRESSING_COMPUTED;
	if (!site->links || site->weight < FED_PART * runs)
		return feeding;
	link = heaviest_link(feeds, site);
	feeding.feeder = link->feeder;
	feeding.part = link->weight / runs;
	feeding.addressing =
		feeds_itself(feeds, id) || feeds_itself(feeds, link->feeder) ?
			ADDRESSING_CHAIN :
			ADDRESSING_INDEXED;
	return feeding;
}

struct tally feeds_lanes(const struct feeds *feeds, uint32_t site)
{
	return site < feeds->site_capacity ? feeds->sites[site].lanes :
					     (struct tally){ 0 };
}

void feeds_free(struct feeds *feeds)
{
	dependence_free(feeds->dependence);
	map_clear(&feeds->link_ids);
	free(feeds->last_feeder);
	free(feeds->sites);
	free(feeds->links);
	free(feeds->to_search);
	free(feeds);
}
