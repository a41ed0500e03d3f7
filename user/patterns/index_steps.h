/* SPDX-License-Identifier: GPL-2.0 */
/* The steps from one index of an instruction to its next, in elements. */
#ifndef PATTERNS_INDEX_STEPS_H
#define PATTERNS_INDEX_STEPS_H

#include <stddef.h>
#include <stdint.h>

/* On each side of 0, bins hold 1, 2-3, 4-7 and so on; the last has no end. */
#define STEP_SIDE_BINS 48
#define STEP_BINS (2 * STEP_SIDE_BINS + 1)

struct steps {
	uint64_t far; /* those beyond the bound */
	uint64_t longest;
	uint32_t bound;
	uint32_t distinct; /* all beyond the bound count as one on each side */
	uint64_t *met; /* a bit for each distinct step */
	uint64_t bins[STEP_BINS];
};

void steps_init(struct steps *steps, uint32_t bound);
void steps_free(struct steps *steps);

/* Adds the steps between these addresses, for elements of 1 << @shift bytes. */
void steps_add(struct steps *steps, const uint64_t *addr, size_t count,
	       unsigned int shift);

uint64_t steps_total(const struct steps *steps);
/* Of these bins, inclusive. NAN if there are no steps. */
double steps_share(const struct steps *steps, int first, int last);
/* Of their sizes, rounded down to a power of two. */
uint64_t steps_median(const struct steps *steps);
/* The ends of a bin, inclusive. An open one is INT64_MIN or INT64_MAX. */
int64_t step_bin_from(int bin);
int64_t step_bin_to(int bin);

#endif
