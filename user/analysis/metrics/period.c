// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/metrics/period.h"
#include "analysis/places.h"
#include "util/alloc.h"

static size_t place_of(struct period *period, uint32_t id)
{
	uint64_t found = map_get(&period->index, id);
	size_t count = period->index.count;

	if (found)
		return found - 1;
	period->sites = xgrow(period->sites, &period->capacity, count + 1,
			      sizeof(*period->sites));
	period->sites[count] = (struct period_site){ .id = id };
	map_put(&period->index, id, count + 1);
	return count;
}

/* @hint is where the site was last, in this period or another. */
static void add_site(struct period *period, const struct period_site *site,
		     uint32_t *hint)
{
	struct period_site *sum;

	if (*hint >= period->index.count || period->sites[*hint].id != site->id)
		*hint = place_of(period, site->id);
	sum = &period->sites[*hint];
	sum->weight += site->weight;
	sum->implied_weight += site->implied_weight;
	sum->fresh += site->fresh;
}

static void widen(struct period *period, uint64_t first, uint64_t last,
		  uint64_t end)
{
	period->first = period->nr_windows ? MIN(period->first, first) : first;
	period->last = MAX(period->last, last);
	period->end = MAX(period->end, end);
}

void period_add(struct period *period, const struct context *context,
		const struct sample *sample, uint64_t start, uint64_t end)
{
	const struct locality *locality = context->locality;

	widen(period, start, start, end);
	period->nr_windows++;
	activity_add(&period->activity, &locality->latest);
	for (uint32_t i = 0; i < locality->nr_visitors; i++) {
		struct origin *origin = locality->visitors[i];
		struct period_site site = {
			.id = origin->site,
			.weight = origin->visit.count * sample->weight,
			.fresh = origin->visit.fresh * sample->weight,
		};

		if (sample->implied)
			site.implied_weight =
				site.weight * origin->implied_loads;
		add_site(period, &site, &origin->hint);
	}
}

void period_merge(struct period *sum, const struct period *part)
{
	widen(sum, part->first, part->last, part->end);
	sum->nr_windows += part->nr_windows;
	activity_add(&sum->activity, &part->activity);
	for (uint32_t i = 0; i < part->index.count; i++)
		add_site(sum, &part->sites[i], &(uint32_t){ i });
}

void period_clear(struct period *period)
{
	map_clear(&period->index);
	free(period->sites);
	*period = (struct period){ 0 };
}

struct metrics period_metrics(const struct period *period,
			      const struct context *context,
			      const uint8_t *class_of)
{
	struct metrics metrics = { .activity = period->activity };

	for (size_t i = 0; i < period->index.count; i++) {
		const struct period_site *site = &period->sites[i];
		enum mst_class class =
			class_of ? class_of[site->id] :
				   sites_classify(&context->sites, site->id);

		metrics.class_weight[class] += site->weight;
		metrics.class_fresh[class] += site->fresh;
	}
	return metrics;
}

static int larger_first(const void *a, const void *b)
{
	const struct function_share *left = a, *right = b;

	if (left->share != right->share)
		return left->share > right->share ? -1 : 1;
	return left->site < right->site ? -1 : 1;
}

struct function_share *period_functions(const struct period *period,
					const struct context *context,
					size_t *count)
{
	struct function_share *functions =
		xcalloc(period->index.count, sizeof(*functions));
	double whole = activity_weight(&period->activity);
	struct map places = { 0 };

	for (size_t i = 0; i < period->index.count; i++) {
		const struct period_site *site = &period->sites[i];
		struct rank rank = rank_of_site(context, site->id);
		uint64_t key = function_key(rank.site, rank.module);
		uint64_t place = map_get(&places, key);

		if (!place) {
			place = places.count + 1;
			map_put(&places, key, place);
			functions[place - 1].site = site->id;
		}
		if (whole > 0)
			functions[place - 1].share +=
				(site->weight + site->implied_weight) / whole;
	}
	*count = places.count;
	map_clear(&places);
	qsort(functions, *count, sizeof(*functions), larger_first);
	return functions;
}
