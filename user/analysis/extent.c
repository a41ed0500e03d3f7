// SPDX-License-Identifier: GPL-2.0
/*
 * The capped extent. Sorted by address, blocks form marks: rows of them that
 * the same windows saw, each one piece of evidence. A gap much wider than the
 * marks beside it is a hole; the other gaps are taken to be filled with data,
 * up to what power-law growth at the observed slope allows.
 */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/extent.h"
#include "util/alloc.h"

#define LOG_STEPS 64 /* in each factor of two */
#define LOG_MAX 4095
#define NEIGHBOUR_MARKS 6
#define HOLE_FACTOR 3
#define RUN_MARKS_MIN 8
#define STRATUM_MARKS 1024
/* Few enough that a stray neighbour spoils little, and too many for chance. */
#define STRIDE_MARKS 24
/* So many steps in a row by the same windows are a sweep, and no chance. */
#define SWEEP_STEPS_MIN 8
/* Between two blocks seen this often, anything else would have been seen. */
#define WINDOWS_HOT 4

unsigned int weight_to_log(double weight)
{
	return (unsigned int)fmin(ceil(log2(fmax(weight, 1)) * LOG_STEPS),
				  LOG_MAX);
}

double sighting_weight(union sighting seen)
{
	return exp2((double)seen.weight_log / LOG_STEPS);
}

static int by_address(const void *a, const void *b)
{
	const struct sighted *left = a, *right = b;

	return (left->block > right->block) - (left->block < right->block);
}

static void sort_blocks(struct survey *survey, const struct map *sightings)
{
	survey->blocks = xcalloc(sightings->count, sizeof(*survey->blocks));
	for (size_t i = 0; i < sightings->capacity; i++) {
		const struct map_entry *entry = &sightings->entries[i];

		if (entry->value)
			survey->blocks[survey->nr_blocks++] = (struct sighted){
				.block = entry->key,
				.seen.bits = entry->value,
				.stands_for = 1,
			};
	}
	qsort(survey->blocks, survey->nr_blocks, sizeof(*survey->blocks),
	      by_address);
}

static void find_marks(struct survey *survey, struct extent *extent)
{
	union sighting before = { .bits = 0 };

	survey->mark_start = xcalloc(survey->nr_blocks + 1, sizeof(size_t));
	for (size_t i = 0; i < survey->nr_blocks; i++) {
		union sighting seen = survey->blocks[i].seen;

		if (seen.windows != before.windows ||
		    seen.first != before.first) {
			survey->mark_start[survey->nr_marks++] = i;
			extent->twice_marks += seen.windows == 2;
		}
		survey->blocks[i].mark = survey->nr_marks - 1;
		extent->twice += seen.windows == 2;
		before = seen;
	}
	survey->mark_start[survey->nr_marks] = survey->nr_blocks;
}

static uint64_t gap_before(const struct survey *survey, size_t i)
{
	return survey->blocks[i].block - survey->blocks[i - 1].block;
}

static bool has_hole_before(const struct survey *survey, size_t i)
{
	const struct sighted *blocks = survey->blocks;
	size_t first = blocks[i - 1].mark + 1;
	size_t end = blocks[i].mark + NEIGHBOUR_MARKS;
	uint64_t left, right;

	first = first > NEIGHBOUR_MARKS ? first - NEIGHBOUR_MARKS : 0;
	end = end < survey->nr_marks ? end : survey->nr_marks;
	left = blocks[i - 1].block - blocks[survey->mark_start[first]].block;
	right = blocks[survey->mark_start[end] - 1].block - blocks[i].block;
	return gap_before(survey, i) / HOLE_FACTOR >
	       (left < right ? left : right);
}

static uint64_t gcd(uint64_t a, uint64_t b)
{
	return b ? gcd(b, a % b) : a;
}

/*
 * Records whose size is no multiple of a block lie n or n + 1 blocks apart, so
 * their gaps have no common divisor. Returns the mean step of the sweeps that
 * windows saw among these blocks, if all go so; or else 1.
 */
static double uneven_stride(const struct survey *survey, size_t first,
			    size_t end)
{
	uint64_t shortest = UINT64_MAX, longest = 0, sum = 0, steps = 0;

	for (size_t i = first + 1; i <= end; i++) {
		uint64_t gap = gap_before(survey, i);

		shortest = MIN(shortest, gap);
		if (i - survey->mark_start[survey->blocks[i].mark] <
		    SWEEP_STEPS_MIN)
			continue;
		longest = MAX(longest, gap);
		sum += gap;
		steps++;
	}
	return 2 * steps > end - first && longest <= shortest + 1 ?
		       (double)sum / (double)steps :
		       1;
}

/* The blocks from @i up to the next that was seen. */
static double filled(const struct survey *survey, size_t i, double stride)
{
	if (survey->blocks[i].seen.windows >= WINDOWS_HOT &&
	    survey->blocks[i + 1].seen.windows >= WINDOWS_HOT)
		return 1;
	return fmax(round((double)gap_before(survey, i + 1) / stride), 1);
}

/* Fills the gaps of some marks at their common stride; returns where they end. */
static size_t fill_gaps(struct survey *survey, size_t first, size_t run_end)
{
	size_t end_mark = survey->blocks[first].mark + STRIDE_MARKS;
	size_t end = run_end - 1;
	uint64_t divisor = 0;
	double stride;

	if (end_mark + STRIDE_MARKS <= survey->blocks[end].mark)
		end = survey->mark_start[end_mark];
	for (size_t i = first; i < end; i++)
		divisor = gcd(gap_before(survey, i + 1), divisor);
	stride = divisor > 1 ? (double)divisor :
			       uneven_stride(survey, first, end);
	for (size_t i = first; i < end; i++) {
		survey->blocks[i].span = gap_before(survey, i + 1);
		survey->blocks[i].stands_for = filled(survey, i, stride);
	}
	return end;
}

/* Adds the stratum at @first of a run that lasts to @end; returns its end. */
static size_t add_stratum(struct extent *extent, struct survey *survey,
			  size_t first, size_t end)
{
	size_t end_mark = survey->blocks[first].mark + STRATUM_MARKS;
	double span = 0, seen = 0, once = 0, weight = 0, cap;
	size_t i;

	for (i = first; i < end && survey->blocks[i].mark < end_mark; i++) {
		span += survey->blocks[i].stands_for;
		seen++;
		if (survey->blocks[i].seen.windows == 1) {
			once++;
			weight += sighting_weight(survey->blocks[i].seen);
		}
	}
	cap = once > 0 ? seen * pow(weight / once, once / seen) : seen;
	for (size_t j = first; j < i && cap < span; j++)
		survey->blocks[j].stands_for =
			1 + (survey->blocks[j].stands_for - 1) * (cap - seen) /
				    (span - seen);
	extent->blocks += fmin(span, cap);
	extent->once += once;
	extent->once_weight += weight;
	return i;
}

/* Adds the blocks from @first up to the next hole; returns where that is. */
static size_t add_run(struct extent *extent, struct survey *survey,
		      size_t first)
{
	size_t end = first + 1, nr_marks;

	while (end < survey->nr_blocks && !has_hole_before(survey, end))
		end++;
	nr_marks =
		survey->blocks[end - 1].mark - survey->blocks[first].mark + 1;
	for (size_t i = first; nr_marks >= RUN_MARKS_MIN && i + 1 < end;)
		i = fill_gaps(survey, i, end);
	while (first < end)
		first = add_stratum(extent, survey, first, end);
	return end;
}

struct survey extent_survey(struct extent *extent, const struct map *sightings)
{
	struct survey survey = { 0 };

	sort_blocks(&survey, sightings);
	find_marks(&survey, extent);
	for (size_t i = 0; i < survey.nr_blocks;)
		i = add_run(extent, &survey, i);
	return survey;
}

void survey_free(struct survey *survey)
{
	free(survey->blocks);
	free(survey->mark_start);
}

void extent_add(struct extent *extent, const struct map *sightings)
{
	struct survey survey = extent_survey(extent, sightings);

	survey_free(&survey);
}
