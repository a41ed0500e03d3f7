/* SPDX-License-Identifier: GPL-2.0 */
/* How often each site was seen, and how its addresses move. */
#ifndef ANALYSIS_SITES_H
#define ANALYSIS_SITES_H

#include <stddef.h>

#include <memsamp/trace.h>

#include "analysis/sample.h"
#include "util/pile.h"

#define NR_CLASSES (MST_CLASS_IRREGULAR + 1)

struct site_stats {
	uint64_t address; /* the last, and the stretch that it was in */
	uint64_t stretch;
	uint64_t step; /* the last that was not zero */
	uint64_t stride; /* the repeated step that leads a majority vote */
	uint64_t votes;
	uint64_t moves; /* steps that were not zero */
	uint64_t regular; /* of those, the ones that repeated a step */
	uint32_t in_sample;
	uint32_t first; /* its places in the sample */
	uint32_t last;
	bool entered; /* its first access in the sample had no step */
	bool jumped; /* and was not where it had left off */
	bool strode; /* but some strides further on */
	bool wanders; /* it moved while out of view */
	bool sampled; /* it may have run out of view */
	uint8_t class; /* that its uses were last given */

	uint64_t gaps; /* accesses with no step, as the first of a stretch */
	double far_steps; /* those of them that no window could have held */
	double far_moves;
	double far_strides;
	uint64_t seen;
	double weight;
	double implied_weight; /* of the constant loads that it is a proxy for */
};

/* All zero but for the trace is empty. */
struct sites {
	const struct mst_reader *trace;
	struct site_stats *stats; /* by id */
	size_t count;
	size_t capacity;
	bool classifies_uses;
	bool are_points; /* to be set before any is classified */
};

/* Also sets the uses of @sample, in memory from @pile. */
void sites_add(struct sites *sites, struct sample *sample, struct pile *pile);
enum mst_class sites_classify(const struct sites *sites, uint32_t id);
void sites_free(struct sites *sites);

/* NULL for an unknown class. */
const char *class_name(enum mst_class class);

#endif
