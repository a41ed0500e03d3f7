/* SPDX-License-Identifier: GPL-2.0 */
/* How often a run comes back to each region of an address space. */
#ifndef PREDICT_VISITS_H
#define PREDICT_VISITS_H

#include "analysis/extent.h"

/* What windows saw of one block, as a value in a map. */
union visits {
	struct {
		float weight; /* the windows of the whole run that they stand for */
		uint16_t windows; /* stays at its maximum */
		uint16_t thread; /* the low bits, of the last */
	};
	uint64_t bits;
};

/* Replaces them once the regions are known. Never all zero. */
union pace {
	struct {
		float visits; /* of the block, by a thread that uses it */
		float accesses; /* of such a thread */
	};
	uint64_t bits;
};

struct thread_weights {
	const double *accesses; /* by the low bits of the thread's number */
	size_t count; /* of the threads that ran */
};

/* Turns the values of @blocks, which all lie in @survey, into paces. */
void visits_to_paces(struct map *blocks, const struct survey *survey,
		     struct thread_weights threads);

#endif
