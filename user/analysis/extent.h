/* SPDX-License-Identifier: GPL-2.0 */
/* Estimates the blocks of an address space from where the sampled ones lie. */
#ifndef ANALYSIS_EXTENT_H
#define ANALYSIS_EXTENT_H

#include "util/map.h"

#define WINDOWS_MANY 15

/* What is known of one block, as a value in a map. */
union sighting {
	struct {
		uint64_t windows : 4; /* that saw it, up to WINDOWS_MANY */
		uint64_t weight_log : 12; /* of an access in the last of them */
		uint64_t first : 24; /* the low bits of their numbers */
		uint64_t last : 24;
	};
	uint64_t bits;
};

unsigned int weight_to_log(double weight);
double sighting_weight(union sighting seen);

/* Sums over address spaces. All zero is empty. */
struct extent {
	double blocks; /* the estimate */
	double once; /* blocks that one window saw */
	double once_weight; /* the accesses that they stand for */
	double twice;
	double twice_marks; /* those of them that are evidence of their own */
};

void extent_add(struct extent *extent, const struct map *sightings);

struct sighted {
	uint64_t block;
	union sighting seen;
	size_t mark;
	/* The blocks up to the next, if the gap is no hole and tells its fill. */
	uint64_t span;
	double stands_for; /* itself, and the unseen blocks after it */
};

/* The blocks of one address space, in order of address. */
struct survey {
	struct sighted *blocks;
	size_t nr_blocks;
	size_t *mark_start; /* with one more, for the end */
	size_t nr_marks;
};

/* The same as extent_add(), with the figures of each block. */
struct survey extent_survey(struct extent *extent, const struct map *sightings);
void survey_free(struct survey *survey);

#endif
