/* SPDX-License-Identifier: GPL-2.0 */
/* The metrics of each function, line, object or thread, for a view's finish(). */
#ifndef ANALYSIS_METRICS_PARTS_H
#define ANALYSIS_METRICS_PARTS_H

#include "analysis/metrics/locality.h"
#include "analysis/view.h"

enum part_kind {
	PART_RUN,
	PART_FUNCTION,
	PART_LINE,
	PART_OBJECT,
	PART_THREAD,
	NR_PART_KINDS,
};

struct part {
	const struct origin *hottest; /* names it: site, object or tid */
	struct metrics metrics;
};

struct parts {
	struct part *list; /* hottest first */
	size_t count;
	struct map by_key;
};

/* Needs NEEDS_LOCALITY. The parts last until the analysis ends. */
const struct parts *parts_of(const struct context *context,
			     enum part_kind kind);

/* @key is from function_key() or line_key(), or is an object or a thread. */
const struct part *parts_find(const struct parts *parts, uint64_t key);

/* The samples are enough to estimate the footprints from. */
bool parts_are_estimated(const struct context *context);

/* For context->parts: each kind is summed only once. */
struct part_cache *part_cache_new(void);
void part_cache_free(struct part_cache *cache);

#endif
