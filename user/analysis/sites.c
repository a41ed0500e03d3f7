// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/sites.h"
#include "util/alloc.h"

/* A constant site moves in at most this share of its steps. */
#define CONSTANT_MOVES 0.05
/* A strided one repeats this share of its moves: rows of three still count. */
#define STRIDED_REPEATS 0.6
#define STEADY_REPEATS 0.9

static void admit_new_sites(struct sites *sites)
{
	while (mst_get_site(sites->trace, sites->count)) {
		sites->stats = xgrow(sites->stats, &sites->capacity,
				     sites->count + 1, sizeof(*sites->stats));
		sites->stats[sites->count++] = (struct site_stats){ 0 };
	}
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

static bool leads_to(uint64_t step, uint64_t distance)
{
	if ((int64_t)step < 0) {
		step = -step;
		distance = -distance;
	}
	return step && (int64_t)distance > 0 && distance % step == 0;
}

/* What a site did out of view, or while another thread had it. */
static void cross_gap(struct site_stats *stats, uint64_t address,
		      const struct sample *sample)
{
	uint64_t distance = address - stats->address;

	stats->jumped = stats->gaps && distance;
	stats->strode = leads_to(stats->stride, distance);
	stats->wanders |= stats->jumped;
	stats->gaps++;
	stats->stretch = sample->stretch;
	stats->address = address;
	/* The next step repeats the last only if such steps lead here. */
	if (sample->unsampled > 0 && distance &&
	    !leads_to(stats->step, distance))
		stats->step = 0;
}

/*
 * The step into a window is not seen. If the site runs all through the window,
 * that step is like the others. If it runs in a burst, the step came from far
 * back, and windows never show such steps: it is judged by where it led.
 */
static void add_far_step(struct site_stats *stats, const struct sample *sample)
{
	double steps = stats->in_sample - 1, span = stats->last - stats->first;
	double near = steps > 0 ? span / (sample->count - span / steps) : 0;

	stats->far_steps += 1 - near;
	stats->far_moves += stats->jumped ? 1 - near : 0;
	stats->far_strides += stats->strode ? 1 - near : 0;
}

static void end_use(struct sites *sites, struct site_use *use,
		    const struct sample *sample)
{
	struct site_stats *stats = &sites->stats[use->site];
	uint64_t before = stats->seen;

	use->count = stats->in_sample;
	use->implied = 0;
	if (sample->implied)
		use->implied =
			(uint64_t)use->count *
			mst_get_site(sites->trace, use->site)->implied_loads;
	stats->implied_weight += (double)use->implied * sample->weight;
	stats->seen += stats->in_sample;
	stats->weight += stats->in_sample * sample->weight;
	stats->sampled |= sample->unsampled > 0;
	if (stats->entered && sample->unsampled > 0)
		add_far_step(stats, sample);
	stats->in_sample = 0;
	/* A class is slow to change: some ten times while the count doubles. */
	if (sites->classifies_uses && (stats->seen ^ before) > stats->seen / 16)
		stats->class = sites_classify(sites, use->site);
	use->class = stats->class;
}

void sites_add(struct sites *sites, struct sample *sample, struct pile *pile)
{
	const uint32_t *site = sample->site, count = sample->count;
	const uint64_t *addr = sample->addr;
	struct site_stats *all;
	struct site_use *uses;
	uint32_t nr_uses = 0;

	admit_new_sites(sites);
	all = sites->stats;
	uses = pile_take(pile, MIN(count, sites->count) * sizeof(*uses));
	for (uint32_t i = 0; i < count; i++) {
		struct site_stats *stats = &all[site[i]];
		uint64_t address = addr[i];

		if (!stats->in_sample++) {
			uses[nr_uses++].site = site[i];
			stats->first = i;
			stats->entered = stats->stretch != sample->stretch;
			if (stats->entered)
				cross_gap(stats, address, sample);
		}
		if (address != stats->address)
			add_move(stats, address - stats->address);
		stats->address = address;
		stats->last = i;
	}
	for (uint32_t i = 0; i < nr_uses; i++)
		end_use(sites, &uses[i], sample);
	sample->uses = uses;
	sample->nr_uses = nr_uses;
}

enum mst_class sites_classify(const struct sites *sites, uint32_t id)
{
	const struct mst_site *site = mst_get_site(sites->trace, id);
	enum mst_class known = site->static_class;
	const struct site_stats *stats = &sites->stats[id];
	uint64_t near_steps = stats->seen - stats->gaps;
	double steps = (double)near_steps + fmax(stats->far_steps, 0);
	double moves = (double)stats->moves + fmax(stats->far_moves, 0);

	/* With no ip, one site stands for all. Points show no steps. */
	if (!site->ip || sites->are_points)
		return known < NR_CLASSES ? known : MST_CLASS_UNKNOWN;
	/* A stack slot is constant, although its frame moves between calls. */
	if (known == MST_CLASS_CONSTANT)
		return known;
	if (!stats->moves && !stats->wanders &&
	    (stats->seen > 1 || !stats->sampled))
		return MST_CLASS_CONSTANT;
	/* With no step in view, it is enough that it is seldom found elsewhere. */
	if ((near_steps || steps > 1) && moves <= CONSTANT_MOVES * steps)
		return MST_CLASS_CONSTANT;
	if (!near_steps || moves < 2 ||
	    (stats->moves < 2 && known != MST_CLASS_UNKNOWN))
		return known < NR_CLASSES ? known : MST_CLASS_UNKNOWN;
	/* A far step may be strides too, where the site is seen to keep them. */
	if ((double)stats->regular >= STEADY_REPEATS * (double)stats->moves)
		moves -= fmin(fmax(stats->far_strides, 0),
			      fmax(stats->far_moves, 0));
	/* The first move has nothing to repeat. */
	return (double)stats->regular >= STRIDED_REPEATS * (moves - 1) ?
		       MST_CLASS_STRIDED :
		       MST_CLASS_IRREGULAR;
}

void sites_free(struct sites *sites)
{
	free(sites->stats);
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
