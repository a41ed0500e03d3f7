/* SPDX-License-Identifier: GPL-2.0 */
/* The run as a tree of intervals, and as phases. */
#ifndef ANALYSIS_METRICS_TIMELINE_H
#define ANALYSIS_METRICS_TIMELINE_H

#include "analysis/metrics/period.h"

struct interval {
	unsigned int depth; /* in the tree: 0 is the whole run */
	unsigned int kind; /* of a phase: equal for those that are alike */
	/* Exactly its windows start in [from, to): in ns, or else accesses. */
	uint64_t from;
	uint64_t to;
	uint64_t nr_windows;
	struct metrics metrics;
	struct function_share *functions; /* hottest first */
	size_t nr_functions;
	bool is_leaf;
};

struct intervals {
	struct interval *list;
	size_t count;
	size_t capacity;
};

struct history {
	bool has_clock;
	struct intervals tree; /* each before its children */
	struct intervals phases;
};

extern const struct setting depth_setting;

/* Needs NEEDS_LOCALITY. */
struct timeline *timeline_new(const struct context *context);
void timeline_add(struct timeline *timeline, const struct sample *sample);
/* Frees @timeline. */
struct history timeline_finish(struct timeline *timeline);
void history_free(struct history *history);

/* One cell: "FROM:TO", as --time takes it, or the range of accesses. */
void table_add_span(struct table *table, const struct history *history,
		    const struct interval *interval, unsigned int indent);

#endif
