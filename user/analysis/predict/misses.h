/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The misses of the whole run in a fully associative LRU cache for each thread,
 * at any size and for any grouping of sites and objects.
 *
 * A view passes on its samples, events and hashed streams, then calls
 * misses_finish() and asks. It needs MISSES_NEEDS, and NEEDS_OBJECTS to tell
 * objects apart.
 */
#ifndef PREDICT_MISSES_H
#define PREDICT_MISSES_H

#include "analysis/view.h"

#define MISSES_NEEDS (NEEDS_DISTANCES | NEEDS_BLOCKS | NEEDS_DROPPED)

enum misses_scope {
	/* The kept accesses, in a cache that they share with the dropped ones. */
	MISSES_IN_CONTEXT,
	/* In a cache of their own, and as one part. It needs no dropped windows. */
	MISSES_ALONE,
};

/* What the answers rest on. */
enum misses_basis {
	BASIS_NONE, /* weights that are not in accesses, or no access */
	BASIS_POINTS, /* only first uses are known */
	BASIS_BOUNDS, /* too few windows, or no weights */
	BASIS_SAMPLES,
	BASIS_SEEN, /* every access, but for those that could not be seen */
	BASIS_EXACT,
};

struct misses *misses_new(const struct context *context,
			  enum misses_scope scope);
void misses_add(struct misses *misses, const struct sample *sample);
void misses_add_event(struct misses *misses, const struct mst_event *event,
		      uint32_t space);
void misses_add_hashed(struct misses *misses, const struct mst_hashed *hashed,
		       const struct sample *sample);
void misses_finish(struct misses *misses);
void misses_free(struct misses *misses);

enum misses_basis misses_basis(const struct misses *misses);
/* One line on what the basis lacks and which source has it, or NULL. */
const char *misses_caveat(const struct misses *misses);
/* In bytes, of all that goes through the cache. */
struct estimate misses_data_size(const struct misses *misses);

/* Points answer by its level, from where they were served; all else by size. */
struct cache {
	double bytes;
	unsigned int level; /* 1 to 3, or 0 */
};

struct miss_grouping {
	uint32_t nr_groups;
	/* Below that, or MST_NO_ID for accesses that count only in the whole. */
	uint32_t (*group_of)(const void *argument, uint32_t site,
			     uint32_t object);
	const void *argument;
};

struct miss_figures {
	double accesses; /* as a share of the kept ones */
	struct estimate ratio; /* of the group's accesses */
	struct estimate share; /* of the misses of the kept accesses */
	struct estimate count; /* in the whole run */
	/* Standard errors, from the draws alone. */
	double ratio_error;
	double count_error;
};

/* Of all kept accesses. */
struct estimate misses_ratio(const struct misses *misses, struct cache cache);
/* One for each group, which the caller frees. */
struct miss_figures *misses_by_group(const struct misses *misses,
				     const struct miss_grouping *grouping,
				     struct cache cache);

#endif
