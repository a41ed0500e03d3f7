// SPDX-License-Identifier: GPL-2.0
/*
 * A block is absent from g - T of the windows of length T for each gap g > T
 * between its uses, where the two ends of the stretch count as uses. So the
 * number and the sum of the gaps in each octave give the mean exactly.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/levels.h"
#include "analysis/predict/gaps.h"
#include "util/alloc.h"
#include "util/map.h"

#define NR_RECENT 1024
#define AHEAD 16
#define Z 2.5

struct octave {
	uint64_t count;
	uint64_t sum;
};

struct stretch {
	uint64_t id;
	uint64_t now; /* the first access has time 1 */
	double weight;
	double squares;
	struct octave octaves[NR_LENGTHS + 1];
	struct map last_uses; /* by block */
	struct map_entry *recent[NR_RECENT]; /* in that map, or NULL */
};

struct thread {
	struct stretch *stretch;
	double weight;
};

/* Sums over the stretches that are long enough. */
struct moments {
	double weight;
	double sum;
	double squares[3]; /* of the weights, times the footprint's powers */
};

struct gaps {
	unsigned int shift;
	struct thread *threads;
	size_t nr_threads;
	double weight;
	struct moments lengths[NR_LENGTHS];
};

struct gaps *gaps_new(unsigned int block_shift)
{
	struct gaps *gaps = xcalloc(1, sizeof(*gaps));

	gaps->shift = block_shift;
	return gaps;
}

/* Octave i holds the gaps above 2^(i-1), up to 2^i. */
static inline void count_gap(struct stretch *stretch, uint64_t gap)
{
	struct octave *octave =
		&stretch->octaves[63 - __builtin_clzll(2 * gap - 1)];

	octave->count++;
	octave->sum += gap;
}

static void add_length(struct moments *moments, const struct stretch *stretch,
		       double footprint)
{
	moments->weight += stretch->weight;
	moments->sum += stretch->weight * footprint;
	moments->squares[0] += stretch->squares;
	moments->squares[1] += stretch->squares * footprint;
	moments->squares[2] += stretch->squares * footprint * footprint;
}

static void end_stretch(struct gaps *gaps, struct thread *thread)
{
	struct stretch *stretch = thread->stretch;
	struct octave longer = { 0 };

	if (!stretch)
		return;
	for (size_t i = 0; i < stretch->last_uses.capacity; i++) {
		uint64_t last_use = stretch->last_uses.entries[i].value;

		if (last_use)
			count_gap(stretch, stretch->now + 1 - last_use);
	}
	for (int order = NR_LENGTHS - 1; order >= 0; order--) {
		uint64_t length = UINT64_C(1) << order;
		double absent;

		longer.count += stretch->octaves[order + 1].count;
		longer.sum += stretch->octaves[order + 1].sum;
		if (length > stretch->now)
			continue;
		absent = (double)(longer.sum - longer.count * length) /
			 (double)(stretch->now - length + 1);
		add_length(&gaps->lengths[order], stretch,
			   (double)stretch->last_uses.count - absent);
	}
	map_clear(&stretch->last_uses);
	free(stretch);
	thread->stretch = NULL;
}

static void add_block(struct stretch *stretch, uint64_t block, uint64_t now)
{
	size_t capacity = stretch->last_uses.capacity;

	count_gap(stretch, now);
	map_put(&stretch->last_uses, block, now);
	if (stretch->last_uses.capacity != capacity)
		memset(stretch->recent, 0, sizeof(stretch->recent));
}

static void touch(struct stretch *stretch, const struct sample *sample,
		  unsigned int shift)
{
	const uint32_t count = sample->count;
	const struct map *last_uses = &stretch->last_uses;
	const uint64_t *addr = sample->addr;
	uint64_t now = stretch->now;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t block = addr[i] >> shift;
		struct map_entry **recent =
			&stretch->recent[(block ^ block >> 10) % NR_RECENT];

		now++;
		if (!*recent || (*recent)->key != block) {
			if (i + AHEAD < count)
				map_prefetch(last_uses,
					     addr[i + AHEAD] >> shift);
			if (!map_get(last_uses, block)) {
				add_block(stretch, block, now);
				continue;
			}
			*recent = map_probe(last_uses, block);
		}
		count_gap(stretch, now - (*recent)->value);
		(*recent)->value = now;
	}
	stretch->now = now;
}

static struct thread *thread_of(struct gaps *gaps, uint32_t id)
{
	gaps->threads = xextend(gaps->threads, &gaps->nr_threads,
				(size_t)id + 1, sizeof(*gaps->threads));
	return &gaps->threads[id];
}

void gaps_add(struct gaps *gaps, const struct sample *sample)
{
	struct thread *thread = thread_of(gaps, sample->thread);
	double weight = sample->weight * sample->count;

	thread->weight += weight;
	gaps->weight += weight;
	if (thread->stretch && thread->stretch->id != sample->stretch)
		end_stretch(gaps, thread);
	if (!thread->stretch && sample_is_point(sample))
		return;
	if (!thread->stretch)
		thread->stretch = xcalloc(1, sizeof(*thread->stretch));
	thread->stretch->id = sample->stretch;
	thread->stretch->weight += weight;
	thread->stretch->squares += sample->unsampled * weight * weight;
	touch(thread->stretch, sample, gaps->shift);
	if (sample->window->end == MST_CAUSE_EXIT)
		end_stretch(gaps, thread);
}

void gaps_finish(struct gaps *gaps)
{
	for (size_t i = 0; i < gaps->nr_threads; i++)
		end_stretch(gaps, &gaps->threads[i]);
}

double gaps_coverage(const struct gaps *gaps, unsigned int order)
{
	return gaps->weight > 0 ? gaps->lengths[order].weight / gaps->weight :
				  0;
}

struct estimate gaps_footprint(const struct gaps *gaps, unsigned int order)
{
	const struct moments *moments = &gaps->lengths[order];
	double mean = moments->sum / moments->weight;
	double variance = moments->squares[2] - 2 * mean * moments->squares[1] +
			  mean * mean * moments->squares[0];
	double error = Z * sqrt(fmax(variance, 0)) / moments->weight;
	double length = ldexp(1, (int)order), missed = 0;

	/* A phase that no window met, or only short ones, may have any footprint. */
	if (moments->squares[0] > 0)
		missed =
			fmin(2 * moments->squares[0] / pow(moments->weight, 2) +
				     1 - gaps_coverage(gaps, order),
			     1);
	return (struct estimate){
		.value = mean,
		.low = fmax(mean - error - missed * mean, 1),
		.high = fmin(mean + error + missed * (length - mean), length),
		.method = "within windows",
	};
}

double gaps_longest_thread(const struct gaps *gaps)
{
	double longest = 0;

	for (size_t i = 0; i < gaps->nr_threads; i++)
		longest = fmax(longest, gaps->threads[i].weight);
	return longest;
}

double gaps_thread_share(const struct gaps *gaps, double weight)
{
	double sum = 0;

	for (size_t i = 0; i < gaps->nr_threads; i++)
		if (gaps->threads[i].weight >= weight)
			sum += gaps->threads[i].weight;
	return sum / gaps->weight;
}

void gaps_free(struct gaps *gaps)
{
	free(gaps->threads);
	free(gaps);
}
