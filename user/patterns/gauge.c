// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the lines whose hash is low, and halves their number whenever there
 * are too many. Each access to one then stands for 2^level, as does each line
 * in a distance.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/distance.h"
#include "patterns/gauge.h"
#include "util/alloc.h"
#include "util/cpu.h"
#include "util/map.h"

#define BATCH 256
/* Once figures are estimates, small tables are worth more than precision. */
#define HASHED_LINES_MAX 2048
#define FIRST_LEVEL 3

struct line {
	uint64_t number;
	uint64_t used; /* a bit for each byte */
	uint64_t time;
};

struct gauge {
	uint64_t access_mask;
	uint64_t first; /* line */
	uint64_t last;
	uint64_t nr_accesses;
	uint64_t nr_repeats; /* of the last line, followed or not */
	unsigned int level;

	struct map places; /* 1 + the place in lines */
	struct line *lines;
	size_t capacity;
	uint64_t now;

	struct lru_stack *stack;
	uint64_t reuses[REUSE_BINS];
	size_t nr_waiting;
	uint64_t waiting[BATCH];
};

struct gauge *gauge_new(uint32_t size)
{
	struct gauge *gauge = xcalloc(1, sizeof(*gauge));

	gauge->access_mask = UINT64_MAX >> (LINE_BYTES - MIN(size, LINE_BYTES));
	gauge->last = UINT64_MAX;
	gauge->stack = lru_stack_new(0);
	return gauge;
}

/*
 * Counted from the first line, so that a replay follows the same lines as its
 * original. The root of 2 spreads an array's lines more evenly than chance, and
 * unlike the golden ratio does not crowd them in the stack's own table.
 */
static inline bool follows(const struct gauge *gauge, uint64_t line)
{
	return (line - gauge->first + 1) * UINT64_C(0x6a09e667f3bcc909) <=
	       UINT64_MAX >> gauge->level;
}

static void measure_waiting(struct gauge *gauge)
{
	uint32_t distance[BATCH];

	lru_stack_touch(gauge->stack, gauge->waiting, gauge->nr_waiting,
			distance);
	for (size_t i = 0; i < gauge->nr_waiting; i++) {
		uint64_t scaled = (uint64_t)distance[i] << gauge->level;
		int bin = 64 - __builtin_clzll(scaled | 1);

		if (distance[i] != DISTANCE_COLD)
			gauge->reuses[MIN(bin, REUSE_BINS - 1)] +=
				UINT64_C(1) << gauge->level;
	}
	gauge->nr_waiting = 0;
}

static int by_time(const void *a, const void *b)
{
	return ((const struct line *)a)->time < ((const struct line *)b)->time ?
		       -1 :
		       1;
}

static void thin(struct gauge *gauge)
{
	size_t count = 0;
	uint32_t distance;

	measure_waiting(gauge);
	gauge->level += gauge->places.count > GAUGE_LINES_MAX ? FIRST_LEVEL : 1;
	for (size_t i = 0; i < gauge->places.count; i++)
		if (follows(gauge, gauge->lines[i].number))
			gauge->lines[count++] = gauge->lines[i];
	qsort(gauge->lines, count, sizeof(*gauge->lines), by_time);
	map_clear(&gauge->places);
	lru_stack_clear(gauge->stack);
	for (size_t i = 0; i < count; i++) {
		map_put(&gauge->places, gauge->lines[i].number, i + 1);
		lru_stack_touch(gauge->stack, &gauge->lines[i].number, 1,
				&distance);
	}
}

static __attribute__((noinline)) void touch(struct gauge *gauge, uint64_t addr,
					    bool is_repeat)
{
	uint64_t number = addr >> LINE_SHIFT;
	size_t place = map_get(&gauge->places, number);

	if (!place) {
		place = gauge->places.count + 1;
		gauge->lines = xgrow(gauge->lines, &gauge->capacity, place,
				     sizeof(*gauge->lines));
		gauge->lines[place - 1] = (struct line){ .number = number };
		map_put(&gauge->places, number, place);
	}
	gauge->lines[place - 1].used |= gauge->access_mask << addr % LINE_BYTES;
	gauge->lines[place - 1].time = gauge->now++;
	gauge->waiting[gauge->nr_waiting] = number;
	gauge->nr_waiting += !is_repeat;
	if (gauge->nr_waiting == BATCH)
		measure_waiting(gauge);
	if (gauge->places.count >
		    (gauge->level ? HASHED_LINES_MAX : GAUGE_LINES_MAX) ||
	    (gauge->places.count > GAUGE_LINES_FEW &&
	     gauge->now > (gauge->level + 1) * (uint64_t)GAUGE_ACCESSES))
		thin(gauge);
}

/* Picks the followed accesses first, as a branch on a hash is often wrong. */
FOR_EACH_CPU static void add_batch(struct gauge *gauge, const uint64_t *addr,
				   size_t count)
{
	uint64_t picked[BATCH], last = gauge->last, nr_repeats = 0;
	bool is_repeat[BATCH];
	size_t nr_picked = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t line = addr[i] >> LINE_SHIFT;

		picked[nr_picked] = addr[i];
		is_repeat[nr_picked] = line == last;
		nr_picked += follows(gauge, line);
		nr_repeats += line == last;
		last = line;
	}
	gauge->last = last;
	gauge->nr_repeats += nr_repeats;
	for (size_t i = 0; i < nr_picked; i++)
		if (follows(gauge, picked[i] >> LINE_SHIFT))
			touch(gauge, picked[i], is_repeat[i]);
}

void gauge_add(struct gauge *gauge, const uint64_t *addr, size_t count)
{
	if (count && !gauge->nr_accesses)
		gauge->first = *addr >> LINE_SHIFT;
	gauge->nr_accesses += count;
	for (size_t done = 0; done < count; done += BATCH)
		add_batch(gauge, addr + done, MIN(BATCH, count - done));
}

void gauge_read(struct gauge *gauge, struct locality *sum)
{
	uint64_t left = gauge->nr_accesses - gauge->nr_repeats, used = 0;
	uint64_t lines = MIN(gauge->places.count << gauge->level, left);

	measure_waiting(gauge);
	for (size_t i = 0; i < gauge->places.count; i++)
		used += __builtin_popcountll(gauge->lines[i].used);
	sum->accesses += (double)gauge->nr_accesses;
	sum->lines += (double)lines;
	if (lines)
		sum->used_bytes += (double)used * (double)lines /
				   (double)gauge->places.count;
	sum->is_estimate |= gauge->level > 0;
	sum->reuses[0] += (double)gauge->nr_repeats;
	/* Hot lines, in the subset or not, are what makes the sum differ. */
	left -= lines;
	for (int bin = REUSE_BINS - 1; bin > 1; bin--) {
		uint64_t count = MIN(gauge->reuses[bin], left);

		sum->reuses[bin] += (double)count;
		left -= count;
	}
	sum->reuses[1] += (double)left;
}

void gauge_free(struct gauge *gauge)
{
	if (!gauge)
		return;
	lru_stack_free(gauge->stack);
	map_clear(&gauge->places);
	free(gauge->lines);
	free(gauge);
}

double locality_line_use(const struct locality *locality)
{
	return locality->lines > 0 ?
		       locality->used_bytes / (locality->lines * LINE_BYTES) :
		       NAN;
}

double locality_share(const struct locality *locality, int first, int last)
{
	double sum = 0;

	for (int bin = first; bin <= last; bin++)
		sum += locality->reuses[bin];
	return locality->accesses > 0 ? sum / locality->accesses : NAN;
}
