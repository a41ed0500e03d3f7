/* SPDX-License-Identifier: GPL-2.0 */
/* What an address space ever had in memory, and what that says of its data. */
#ifndef PREDICT_RESIDENT_H
#define PREDICT_RESIDENT_H

#include <memsamp/model.h>

#include "analysis/extent.h"
#include "analysis/predict/layer.h"

/* All zero is empty. */
struct residency {
	struct layer resident; /* the share of each range */
	struct layer areas; /* the mappings, numbered upwards */
	uint64_t nr_mappings;
};

/* In blocks, over address spaces. All zero is empty. */
struct resident_sums {
	double blocks; /* the estimate */
	double resident;
	double elsewhere; /* the most that the samples outside those stand for */
	bool filled; /* the estimate counts pages that no sample came near */
};

void residency_add(struct residency *residency, const struct mst_event *event,
		   unsigned int block_shift);
/*
 * Takes from what the blocks of @survey stand for the pages that were never
 * resident, and with @fill adds those that were.
 */
void residency_apply(struct residency *residency, struct survey *survey,
		     bool fill, struct resident_sums *sums);
void residency_free(struct residency *residency);

#endif
