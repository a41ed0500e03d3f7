/* SPDX-License-Identifier: GPL-2.0 */
/* The exact mean footprint within stretches, for each power of two. */
#ifndef PREDICT_GAPS_H
#define PREDICT_GAPS_H

#include "analysis/sample.h"
#include "analysis/table.h"

#define NR_LENGTHS 64

struct gaps *gaps_new(unsigned int block_shift);
void gaps_add(struct gaps *gaps, const struct sample *sample);
/* Ends the open stretches. It comes before the questions. */
void gaps_finish(struct gaps *gaps);

/* The share of the weight that lies in stretches of 2^@order or more. */
double gaps_coverage(const struct gaps *gaps, unsigned int order);
/* Distinct blocks in 2^@order consecutive accesses of those stretches. */
struct estimate gaps_footprint(const struct gaps *gaps, unsigned int order);
/* The weight of the thread that has most. */
double gaps_longest_thread(const struct gaps *gaps);
/* The share of the weight that lies in threads of @weight or more. */
double gaps_thread_share(const struct gaps *gaps, double weight);
void gaps_free(struct gaps *gaps);

#endif
