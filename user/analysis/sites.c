// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/sites.h"
#include "util/alloc.h"

/* A constant site moves in at most this share of its steps. */
#define CONSTANT_MOVES 0.05
/* A strided one repeats this share of its moves: rows of three still count. */
#define STRIDED_REPEATS 0.6

static void admit_new_sites(struct sites *sites)
{
	while (mst_get_site(sites->trace, sites->count)) {
		sites->stats = xgrow(sites->stats, &sites->capacity,
				     sites->count + 1, sizeof(*sites->stats));
		sites->stats[sites->count++] = (struct site_stats){ 0 };
	}
	if (!sites->uses)
		sites->uses = xcalloc(MST_WINDOW_MAX, sizeof(*sites->uses));
}

static void add_move(struct site_stats *stats, uint64_t step)
{
	stats->moves++;
	if (step == stats->stride) {
		stats->regular++;
		stats->votes++;
	} else if (step == stats->step) {
		stats->regular++;
		if (stats->votes)
			stats->votes--;
		else
			stats->stride = step;
	}
	stats->step = step;
}

static void add_access(struct site_stats *stats, uint64_t address,
		       uint64_t stretch)
{
	if (stats->stretch != stretch) {
		stats->wanders |= stats->gaps && address != stats->address;
		stats->gaps++;
		stats->stretch = stretch;
	} else if (address != stats->address) {
		add_move(stats, address - stats->address);
	}
	stats->address = address;
}

void sites_add(struct sites *sites, struct sample *sample)
{
	uint32_t nr_uses = 0;

	admit_new_sites(sites);
	for (uint32_t i = 0; i < sample->count; i++) {
		struct site_stats *stats = &sites->stats[sample->site[i]];

		if (!stats->in_sample++)
			sites->uses[nr_uses++].site = sample->site[i];
		add_access(stats, sample->addr[i], sample->stretch);
	}
	for (uint32_t i = 0; i < nr_uses; i++) {
		struct site_use *use = &sites->uses[i];
		struct site_stats *stats = &sites->stats[use->site];

		use->count = stats->in_sample;
		use->implied = 0;
		if (sample->implied)
			use->implied = (uint64_t)use->count *
				       mst_get_site(sites->trace, use->site)
					       ->implied_loads;
		stats->implied_weight += (double)use->implied * sample->weight;
		stats->seen += stats->in_sample;
		stats->weight += stats->in_sample * sample->weight;
		stats->sampled |= sample->unsampled > 0;
		stats->in_sample = 0;
	}
	sample->uses = sites->uses;
	sample->nr_uses = nr_uses;
}

enum mst_class sites_classify(const struct sites *sites, uint32_t id)
{
	const struct mst_site *site = mst_get_site(sites->trace, id);
	enum mst_class known = site->static_class;
	const struct site_stats *stats = &sites->stats[id];
	double steps = (double)(stats->seen - stats->gaps);
	double moves = (double)stats->moves;

	/* With no ip, one site stands for all. Points show no steps. */
	if (!site->ip || sites->are_points)
		return known < NR_CLASSES ? known : MST_CLASS_UNKNOWN;
	/* A stack slot is constant, although its frame moves between calls. */
	if (known == MST_CLASS_CONSTANT)
		return known;
	if (!stats->moves && !stats->wanders &&
	    (stats->seen > 1 || !stats->sampled))
		return MST_CLASS_CONSTANT;
	if (steps > 0 && moves <= CONSTANT_MOVES * steps)
		return MST_CLASS_CONSTANT;
	if (stats->moves < 2)
		return known < NR_CLASSES ? known : MST_CLASS_UNKNOWN;
	/* The first move has nothing to repeat. */
	return (double)stats->regular >= STRIDED_REPEATS * (moves - 1) ?
		       MST_CLASS_STRIDED :
		       MST_CLASS_IRREGULAR;
}

void sites_free(struct sites *sites)
{
	free(sites->stats);
	free(sites->uses);
}

const char *class_name(enum mst_class class)
{
	static const char *const names[NR_CLASSES] = {
		[MST_CLASS_CONSTANT] = "constant",
		[MST_CLASS_STRIDED] = "strided",
		[MST_CLASS_IRREGULAR] = "irregular",
	};

	return names[class];
}
