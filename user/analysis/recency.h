/* SPDX-License-Identifier: GPL-2.0 */
/* Gives samples their reuse distances, for a private cache for each thread. */
#ifndef ANALYSIS_RECENCY_H
#define ANALYSIS_RECENCY_H

#include "analysis/distance.h"
#include "analysis/pieces.h"

struct recency *recency_new(unsigned int block_shift);
/* Sets the distances of @sample, which last until the next call. */
void recency_add(struct recency *recency, struct sample *sample);
/* The same, in a column of the caller's. */
void recency_measure(struct recency *recency, struct sample *sample,
		     uint32_t *distance);
/* In place of those: completes the distances of a run's list of @pieces. */
void recency_join(struct recency *recency, const struct piece *pieces);
void recency_free(struct recency *recency);

#endif
