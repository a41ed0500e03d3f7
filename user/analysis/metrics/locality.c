// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/metrics/fetches.h"
#include "analysis/metrics/locality.h"
#include "analysis/objects.h"
#include "util/alloc.h"

#define FRESH_SHIFT 32

struct thread {
	struct map origins; /* from site and object to 1 + index */
	struct fetches *fetches;
	uint64_t stretch;
	uint64_t accesses; /* in the stretch */
	uint64_t blocks;
	uint32_t span_blocks;
	bool began_sampled;
};

struct meter {
	struct locality locality;
	const struct mst_reader *trace;
	unsigned int block_shift;
	size_t origin_capacity;
	struct origin **by_site; /* the latest, or @nobody */
	size_t nr_sites;
	size_t site_capacity;
	struct origin nobody;
	struct thread *threads;
	size_t nr_threads;
	size_t thread_capacity;
	uint64_t stamp; /* counts samples in its upper half */
	struct touch touch; /* one access of the sample at hand */

	/* For the sample at hand. */
	struct origin *visitors[MST_WINDOW_MAX];
	struct origin *origin_of[MST_WINDOW_MAX];
	uint32_t firsts[MST_WINDOW_MAX];
};

struct locality *locality_new(const struct mst_reader *trace,
			      unsigned int block_shift)
{
	struct meter *meter = xcalloc(1, sizeof(*meter));

	meter->trace = trace;
	meter->block_shift = block_shift;
	meter->nobody.thread = UINT32_MAX;
	meter->locality.firsts = meter->firsts;
	meter->locality.visitors = meter->visitors;
	return &meter->locality;
}

static struct thread *thread_of(struct meter *meter,
				const struct sample *sample)
{
	struct thread *thread;

	meter->threads = xgrow(meter->threads, &meter->thread_capacity,
			       sample->thread + 1, sizeof(*meter->threads));
	while (meter->nr_threads <= sample->thread)
		meter->threads[meter->nr_threads++] = (struct thread){ 0 };
	thread = &meter->threads[sample->thread];
	if (!thread->fetches)
		thread->fetches = fetches_new(meter->block_shift);
	if (thread->stretch != sample->stretch) {
		thread->stretch = sample->stretch;
		thread->accesses = thread->blocks = 0;
		thread->began_sampled = sample->unsampled > 0;
	}
	return thread;
}

static void admit_new_sites(struct meter *meter)
{
	while (mst_get_site(meter->trace, meter->nr_sites)) {
		meter->by_site = xgrow(meter->by_site, &meter->site_capacity,
				       meter->nr_sites + 1, sizeof(void *));
		meter->by_site[meter->nr_sites++] = &meter->nobody;
	}
}

static struct origin *find_origin(struct meter *meter,
				  const struct sample *sample, uint32_t id,
				  uint32_t object)
{
	struct map *known = &meter->threads[sample->thread].origins;
	struct locality *locality = &meter->locality;
	uint64_t key = (uint64_t)id << 32 | object, found = map_get(known, key);
	const struct mst_site *site;
	struct origin *origin;

	if (found)
		return locality->origins[found - 1];
	site = mst_get_site(meter->trace, id);
	origin = xcalloc(1, sizeof(*origin));
	*origin = (struct origin){
		.site = id,
		.object = object,
		.thread = sample->thread,
		.space = sample->space,
		.tid = sample->window->tid,
		.size = site->size,
		.implied_loads = site->implied_loads,
	};
	touches_reserve(&origin->touches, 1);
	locality->origins = xgrow(locality->origins, &meter->origin_capacity,
				  locality->nr_origins + 1, sizeof(void *));
	locality->origins[locality->nr_origins++] = origin;
	map_put(known, key, locality->nr_origins);
	return origin;
}

/* For an access whose site last had another object, or another sample. */
static __attribute__((noinline)) struct origin *
meet_origin(struct meter *meter, const struct sample *sample, uint32_t site,
	    uint32_t object)
{
	struct origin *origin = meter->by_site[site];

	if (origin->object != object || origin->thread != sample->thread)
		origin = find_origin(meter, sample, site, object);
	if (origin->stamp != (meter->stamp | object))
		meter->visitors[meter->locality.nr_visitors++] = origin;
	origin->stamp = meter->stamp | object;
	meter->by_site[site] = origin;
	return origin;
}

/*
 * Takes accesses of one span. A block is fresh in the span if its distance
 * reaches the number of blocks that the span has had. Returns that number.
 */
static uint32_t add_distances(struct meter *meter, const struct sample *sample,
			      uint32_t from, uint32_t end, uint32_t blocks)
{
	const uint32_t *site = sample->site, *objects = sample->object;
	const uint32_t *distances = sample->distance;
	struct origin *const *by_site = meter->by_site;
	const uint64_t stamp = meter->stamp;

	for (size_t i = from; i < end; i++) {
		uint32_t object = objects ? objects[i] : OBJECT_UNKNOWN;
		struct origin *origin = by_site[site[i]];
		uint32_t distance = distances[i];
		uint32_t reuse = distance + (distance == DISTANCE_COLD);
		uint64_t fresh = distance >= blocks;

		if (origin->stamp != (stamp | object))
			origin = meet_origin(meter, sample, site[i], object);
		meter->origin_of[i] = origin;
		blocks += fresh;
		origin->bins[activity_bin(distance)] +=
			1 + (fresh << FRESH_SHIFT);
		origin->distance_sum += reuse;
		origin->distance_max = MAX(origin->distance_max, reuse);
	}
	return blocks;
}

/* Takes back the growth of a span that a gap cut short, as it seems faster. */
static void leave_out_span(struct meter *meter, const struct sample *sample,
			   uint32_t from, uint32_t blocks)
{
	for (uint32_t i = from; i < sample->count; i++) {
		struct origin *origin = meter->origin_of[i];
		uint64_t fresh = sample->distance[i] >= blocks;

		blocks += fresh;
		origin->bins[activity_bin(sample->distance[i])] -=
			fresh << FRESH_SHIFT;
		origin->unspanned++;
	}
}

/*
 * Most accesses find their block in its first slot, already touched in this
 * sample. Which do is hard to predict, so the others are listed for later.
 */
static void add_touches(struct meter *meter, const uint64_t *addr,
			uint32_t from, uint32_t end)
{
	uint32_t *firsts = meter->firsts + meter->locality.nr_firsts;
	const unsigned int shift = meter->block_shift;
	struct touch touch = meter->touch;
	struct touch *homes[GROWTH_SPAN];
	size_t nr_others = 0, nr_firsts = 0;

	for (size_t i = from; i < end; i++) {
		const struct touches *set = &meter->origin_of[i]->touches;

		homes[i - from] =
			&set->slots[touches_home(set, addr[i] >> shift)];
		__builtin_prefetch(homes[i - from]);
	}
	for (size_t i = from; i < end; i++) {
		struct touch *slot = homes[i - from];
		uint64_t block = addr[i] >> shift;
		bool found = !((slot->block ^ block) |
			       (uint16_t)(slot->window ^ touch.window));

		touch_count(slot, found);
		firsts[nr_others] = i;
		nr_others += !found;
	}
	for (size_t n = 0; n < nr_others; n++) {
		uint32_t i = firsts[n];

		touch.block = addr[i] >> shift;
		firsts[nr_firsts] = i;
		nr_firsts += touches_add(&meter->origin_of[i]->touches, &touch);
	}
	meter->locality.nr_firsts += nr_firsts;
}

static void add_spans(struct meter *meter, struct thread *thread,
		      const struct sample *sample)
{
	for (uint32_t from = 0, end; from < sample->count; from = end) {
		uint32_t room = GROWTH_SPAN - thread->accesses % GROWTH_SPAN;
		uint32_t blocks = room < GROWTH_SPAN ? thread->span_blocks : 0;

		end = MIN(from + room, sample->count);
		thread->span_blocks =
			add_distances(meter, sample, from, end, blocks);
		if (end < from + room && sample->unsampled > 0)
			leave_out_span(meter, sample, from, blocks);
		add_touches(meter, sample->addr, from, end);
		thread->accesses += end - from;
	}
}

/* So that no touch seems to be from a later window with the same number. */
static void forget_windows(struct locality *locality)
{
	for (size_t i = 0; i < locality->nr_origins; i++) {
		struct touches *set = &locality->origins[i]->touches;

		for (size_t j = 0; j <= set->mask; j++)
			set->slots[j].window = 0;
	}
}

static void begin_sample(struct meter *meter, const struct sample *sample)
{
	struct locality *locality = &meter->locality;
	bool is_sampled = sample->unsampled > 0;
	uint16_t window = meter->touch.window + 1;

	/* Where figures are estimates anyway, that is not worth its time. */
	if (!window && !locality->nr_sampled)
		forget_windows(locality);
	meter->touch = (struct touch){
		.count = 1,
		.window = MAX(window, 1),
		.windows = is_sampled ? 1 : WINDOWS_MANY,
		.weight_log = is_sampled ? weight_to_log(sample->weight) : 0,
	};
	meter->stamp += UINT64_C(1) << 32;
	locality->nr_sampled += is_sampled;
	locality->nr_visitors = locality->nr_firsts = 0;
	admit_new_sites(meter);
}

/* Moves the counts of the sample into the origin's activity, and @whole. */
static void end_visit(struct origin *origin, const struct sample *sample,
		      struct activity *whole)
{
	struct activity visit;
	uint64_t sum = 0;

	for (int i = 0; i < NR_ACTIVITY_BINS; i++) {
		visit.bins[i] = (int32_t)origin->bins[i] * sample->weight;
		sum += origin->bins[i];
		origin->bins[i] = 0;
	}
	origin->visit = (struct visit){ (uint32_t)sum, sum >> FRESH_SHIFT };
	visit.seen = origin->visit.count;
	visit.used = 0;
	visit.distance_sum = (double)origin->distance_sum * sample->weight;
	visit.distance_max = origin->distance_max;
	visit.implied =
		sample->implied ? visit.seen * origin->implied_loads : 0;
	visit.weight = origin->visit.count * sample->weight;
	visit.implied_weight = (double)visit.implied * sample->weight;
	visit.spanned =
		(origin->visit.count - origin->unspanned) * sample->weight;
	visit.fresh = origin->visit.fresh * sample->weight;
	origin->distance_sum = origin->distance_max = origin->unspanned = 0;
	activity_add(&origin->activity, &visit);
	activity_add(whole, &visit);
}

static void extend(struct reach *reach, const struct thread *thread)
{
	reach->accesses = MAX(reach->accesses, thread->accesses);
	reach->blocks = MAX(reach->blocks, thread->blocks);
}

static void end_visits(struct locality *locality, struct thread *thread,
		       const struct sample *sample)
{
	for (uint32_t i = 0; i < locality->nr_visitors; i++) {
		struct origin *origin = locality->visitors[i];

		thread->blocks += (uint32_t)origin->bins[ACTIVITY_BIN_COLD];
		end_visit(origin, sample, &locality->latest);
	}
	extend(&locality->longest, thread);
	if (thread->began_sampled)
		extend(&locality->longest_sampled, thread);
}

void locality_add(struct locality *locality, const struct sample *sample)
{
	struct meter *meter = (struct meter *)locality;
	struct thread *thread = thread_of(meter, sample);

	begin_sample(meter, sample);
	add_spans(meter, thread, sample);
	locality->latest = (struct activity){
		.used = fetches_add(thread->fetches, sample, meter->origin_of),
	};
	end_visits(locality, thread, sample);
	if (sample->window->end == MST_CAUSE_EXIT) {
		free(thread->fetches);
		thread->fetches = NULL;
	}
}

void locality_free(struct locality *locality)
{
	struct meter *meter = (struct meter *)locality;

	if (!locality)
		return;
	for (size_t i = 0; i < locality->nr_origins; i++) {
		touches_clear(&locality->origins[i]->touches);
		free(locality->origins[i]);
	}
	for (size_t i = 0; i < meter->nr_threads; i++) {
		map_clear(&meter->threads[i].origins);
		free(meter->threads[i].fetches);
	}
	free(locality->origins);
	free(meter->by_site);
	free(meter->threads);
	free(meter);
}
