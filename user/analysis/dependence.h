/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which load feeds an access's address, or a store's value. Values are followed
 * through registers, and through variables: slots, and whatever else a site
 * touches twice in a row. A load of a variable feeds nothing itself, but passes
 * on what was stored there. Where several loads meet, the latest is the feeder.
 */
#ifndef ANALYSIS_DEPENDENCE_H
#define ANALYSIS_DEPENDENCE_H

#include <memsamp/trace.h>

/* One execution of a load, or 0 for none in view. Later ones are larger. */
typedef uint64_t feeder;

#define FEEDER_SITE_BITS 26

static inline uint32_t feeder_site(feeder load)
{
	return load & ((UINT64_C(1) << FEEDER_SITE_BITS) - 1);
}

/* The feeders in one window, by access. */
struct fed {
	const feeder *address;
	const feeder *value; /* 0 for a load */
	/* It is not the first of its execution. NULL if none ever is. */
	const bool *is_lane;
	uint64_t first; /* the number of the window's first access */
};

/* In the window; negative for a load in one of the thread's earlier ones. */
static inline int64_t feeder_index(const struct fed *fed, feeder load)
{
	return (int64_t)((load >> FEEDER_SITE_BITS) - fed->first);
}

struct dependence *dependence_new(const struct mst_reader *trace);
/*
 * Takes all the windows of a thread, unfiltered and in order; @thread counts
 * from 0. Returns NULL if @window has no path. Else the result lasts until the
 * next call.
 */
const struct fed *dependence_add(struct dependence *dependence,
				 const struct mst_window *window,
				 uint32_t thread);
void dependence_free(struct dependence *dependence);

#endif
