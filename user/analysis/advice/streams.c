// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/advice/cache.h"
#include "analysis/advice/streams.h"
#include "analysis/levels.h"
#include "analysis/predict/ledger.h"
#include "util/alloc.h"

#define MASK_SHIFT 6
/* Half the steps of a random walk are longer than about this part of its range. */
#define MEDIAN_STEP_PART 3

/* What is needed only while samples come. */
struct watch {
	struct parts parts; /* numbers the streams */
	size_t stream_capacity;
	struct l1_cache **caches; /* by thread */
	size_t nr_caches;
	uint64_t *last_miss; /* by object */
	size_t nr_objects;
	struct map last_lines; /* by stream and page, plus 1 */
	uint32_t *listed;
	size_t nr_listed;
	size_t listed_capacity;
	unsigned int shift;
	unsigned int ways;
};

static void start_watch(struct streams *streams)
{
	const struct context *context = streams->fields.context;
	struct watch *watch = streams->watch = xcalloc(1, sizeof(*watch));
	uint64_t ways;

	streams->yardstick = yardstick_of(context);
	watch->shift = context->options->block_shift;
	ways = (streams->yardstick.l1_bytes >> watch->shift) / CACHE_SETS;
	watch->ways = MIN(MAX(ways, 1), CACHE_WAYS_MAX);
}

static void enter_space(struct stream *stream, const struct sample *sample,
			uint32_t i)
{
	stream->extent = MAX(stream->extent, stream->highest - stream->lowest);
	stream->address = stream->lowest = stream->highest = sample->addr[i];
	stream->space = sample->space;
}

static void add_stream(struct streams *streams, const struct sample *sample,
		       uint32_t i)
{
	struct stream *stream;

	streams->all = xgrow(streams->all, &streams->watch->stream_capacity,
			     streams->count + 1, sizeof(*stream));
	stream = &streams->all[streams->count++];
	*stream = (struct stream){
		.site = sample->site[i],
		.object = sample->object[i],
		.size = mst_get_site(streams->fields.context->trace,
				     sample->site[i])
				->size,
		.field = fields_find(&streams->fields, sample, i),
	};
	enter_space(stream, sample, i);
}

static void list(struct streams *streams, uint32_t id)
{
	struct watch *watch = streams->watch;

	watch->listed = xgrow(watch->listed, &watch->listed_capacity,
			      watch->nr_listed + 1, sizeof(*watch->listed));
	watch->listed[watch->nr_listed++] = id;
	streams->all[id].is_listed = true;
}

/* Counts access @i, and returns the number of its stream. */
static inline uint32_t admit(struct streams *streams,
			     const struct sample *sample, uint32_t i)
{
	uint32_t id = part_of(&streams->watch->parts, sample->site[i],
			      sample->object[i]);
	struct stream *stream;

	if (id == streams->count)
		add_stream(streams, sample, i);
	stream = &streams->all[id];
	if (!stream->is_listed)
		list(streams, id);
	if (stream->space != sample->space)
		enter_space(stream, sample, i);
	stream->in_sample[ACCESSES]++;
	stream->lowest = MIN(stream->lowest, sample->addr[i]);
	stream->highest = MAX(stream->highest, sample->addr[i]);
	return id;
}

static uint64_t length_of(uint64_t step)
{
	return (int64_t)step < 0 ? -step : step;
}

static void add_stride(struct stream *stream, uint64_t step)
{
	stream->in_sample[STRIDED]++;
	stream->run++;
	stream->longest_run = MAX(stream->longest_run, stream->run);
	if (!stream->votes)
		stream->stride = (int64_t)step;
	stream->votes += (int64_t)step == stream->stride ? 1 : -1;
}

static void add_jump(struct streams *streams, uint32_t id, uint64_t address)
{
	struct watch *watch = streams->watch;
	struct stream *stream = &streams->all[id];
	uint64_t page = address / streams->yardstick.page_bytes;
	uint64_t key = mix64((uint64_t)id << 32 | stream->space) + page;
	uint64_t line = (address >> watch->shift) + 1, last;

	if (length_of(address - stream->address) <
	    streams->yardstick.page_bytes)
		return;
	last = map_get(&watch->last_lines, key);
	stream->pages += !last;
	stream->returns += last != 0;
	stream->same_lines += last == line;
	if (last != line)
		map_put(&watch->last_lines, key, line);
}

static void add_miss(struct streams *streams, uint32_t id, uint64_t address,
		     uint64_t distance)
{
	const struct yardstick *yardstick = &streams->yardstick;
	struct stream *stream = &streams->all[id];
	uint64_t *last_miss = &streams->watch->last_miss[stream->object];
	uint64_t step = address - stream->address, length = length_of(step);
	uint64_t between = distance << streams->watch->shift;
	uint32_t *counts = stream->in_sample;

	counts[MISSES]++;
	counts[NEAR] +=
		MIN(length, length_of(address - *last_miss)) <= NEAR_BYTES;
	counts[FAR] += length > yardstick->l2_bytes / MEDIAN_STEP_PART;
	counts[DISTANT] += between >= yardstick->l2_bytes;
	counts[COLD] += distance == DISTANCE_COLD;
	counts[CONFLICTS] += between < yardstick->l1_bytes * 3 / 4;
	*last_miss = address;
	if (step && step == stream->step) {
		add_stride(stream, step);
		return;
	}
	stream->run = 0;
	if (stream->stride)
		stream->shifts += length % length_of(stream->stride) != 0;
	if (!stream->stride || (int64_t)step != stream->stride)
		add_jump(streams, id, address);
}

static void add_eviction(struct streams *streams,
			 const struct cached_line *line)
{
	struct stream *fetcher = &streams->all[line->fetcher];
	unsigned int grain =
		MAX(streams->watch->shift, MASK_SHIFT) - MASK_SHIFT;

	if (!fetcher->is_listed)
		list(streams, line->fetcher);
	fetcher->in_sample[EVICTIONS]++;
	fetcher->in_sample[USED_BYTES] += __builtin_popcountll(line->used)
					  << grain;
}

/* The bits for what an access has of the line that it starts in. */
static uint64_t bytes_mask(uint64_t address, uint32_t size, unsigned int shift)
{
	unsigned int grain = MAX(shift, MASK_SHIFT) - MASK_SHIFT;
	uint64_t in_line = (UINT64_C(1) << shift) - 1;
	uint64_t first = address & in_line;
	uint64_t last = MIN(first + size - 1, in_line);

	return (UINT64_C(2) << (last >> grain)) -
	       (UINT64_C(1) << (first >> grain));
}

static uint32_t size_of(struct streams *streams, const struct sample *sample,
			const struct stream *stream, uint32_t i)
{
	uint32_t size = sample->size ? sample->size[i] : stream->size;

	if (size)
		return size;
	streams->unsized += sample->weight;
	/* With no size, a line must not pass for little used. */
	return streams->yardstick.line_bytes;
}

static void add_window(struct streams *streams, const struct sample *sample)
{
	struct watch *watch = streams->watch;
	struct l1_cache *cache;

	watch->caches = xextend(watch->caches, &watch->nr_caches,
				(size_t)sample->thread + 1, sizeof(void *));
	if (!watch->caches[sample->thread])
		watch->caches[sample->thread] = xcalloc(1, sizeof(*cache));
	cache = watch->caches[sample->thread];
	for (uint32_t i = 0; i < sample->count; i++) {
		uint32_t id = admit(streams, sample, i);
		struct stream *stream = &streams->all[id];
		uint64_t address = sample->addr[i];
		struct cached_line evicted, *line;
		bool missed;

		line = cache_touch(cache, watch->ways, address >> watch->shift,
				   &evicted, &missed);
		if (missed) {
			line->fetcher = id;
			add_miss(streams, id, address, sample->distance[i]);
			if (evicted.tag)
				add_eviction(streams, &evicted);
		}
		line->used |=
			bytes_mask(address, size_of(streams, sample, stream, i),
				   watch->shift);
		stream->step = address - stream->address;
		stream->address = address;
	}
}

static void add_point(struct streams *streams, const struct sample *sample)
{
	uint32_t level = sample->level ? *sample->level : MST_LEVEL_UNKNOWN;
	uint32_t id = admit(streams, sample, 0);
	uint32_t *counts = streams->all[id].in_sample;

	streams->has_levels |= level != MST_LEVEL_UNKNOWN;
	if (level <= MST_LEVEL_L1)
		return;
	counts[MISSES]++;
	counts[DISTANT] += level > MST_LEVEL_L2;
	counts[TLB_MISSES] +=
		sample->outcome && *sample->outcome & MST_OUTCOME_TLB_MISS;
}

static void settle(struct streams *streams, const struct sample *sample)
{
	struct watch *watch = streams->watch;
	uint64_t misses = 0;

	for (size_t i = 0; i < watch->nr_listed; i++)
		misses += streams->all[watch->listed[i]].in_sample[MISSES];
	for (size_t i = 0; i < watch->nr_listed; i++) {
		struct stream *stream = &streams->all[watch->listed[i]];

		stream->leaps += stream->in_sample[FAR];
		tally_add(&stream->misses, sample, stream->in_sample[MISSES],
			  misses);
		for (int j = 0; j < NR_SYMPTOMS; j++)
			stream->sums[j] +=
				stream->in_sample[j] * sample->weight;
		memset(stream->in_sample, 0, sizeof(stream->in_sample));
		stream->is_listed = false;
	}
	watch->nr_listed = 0;
	tally_add(&streams->misses, sample, misses, misses);
	streams->accesses += sample->count * sample->weight;
}

void streams_add(struct streams *streams, const struct sample *sample)
{
	struct watch *watch;

	if (!streams->watch)
		start_watch(streams);
	watch = streams->watch;
	watch->last_miss =
		xextend(watch->last_miss, &watch->nr_objects,
			sample->nr_objects, sizeof(*watch->last_miss));
	if (sample_is_point(sample))
		add_point(streams, sample);
	else
		add_window(streams, sample);
	settle(streams, sample);
	if (sample->window->end == MST_CAUSE_EXIT &&
	    sample->thread < watch->nr_caches) {
		free(watch->caches[sample->thread]);
		watch->caches[sample->thread] = NULL;
	}
}

double stream_extent(const struct streams *streams, const struct stream *stream)
{
	const struct object *object =
		objects_get(streams->fields.context->objects, stream->object);
	uint64_t extent = MAX(stream->extent, stream->highest - stream->lowest);

	return fmin((double)extent + stream->size,
		    (double)(object_bytes(object) ?: UINT64_MAX));
}

double stream_passes(const struct streams *streams, const struct stream *stream)
{
	return stream->sums[MISSES] * (double)streams->yardstick.line_bytes /
	       stream_extent(streams, stream);
}

void streams_free(struct streams *streams)
{
	struct watch *watch = streams->watch;

	fields_free(&streams->fields);
	free(streams->all);
	if (!watch)
		return;
	for (size_t i = 0; i < watch->nr_caches; i++)
		free(watch->caches[i]);
	parts_free(&watch->parts);
	map_clear(&watch->last_lines);
	free(watch->caches);
	free(watch->last_miss);
	free(watch->listed);
	free(watch);
}
