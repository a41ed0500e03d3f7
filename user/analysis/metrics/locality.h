/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Measures locality once for all views. It keeps it by origin: a site, with the
 * object that it touched and the thread that ran it. Every function, line,
 * object and thread is a sum of origins: see parts.h.
 */
#ifndef ANALYSIS_METRICS_LOCALITY_H
#define ANALYSIS_METRICS_LOCALITY_H

#include "analysis/metrics/touches.h"
#include "analysis/metrics/activity.h"

/* What an origin did in one sample. */
struct visit {
	uint32_t count;
	uint32_t fresh;
};

struct origin {
	/* What most accesses need comes first. */
	uint64_t
		stamp; /* the object, and the sample that it last had a part in */
	struct touches touches;
	uint32_t size; /* the site's */
	uint32_t distance_max;

	/* Of the sample at hand. A bin counts all, and above them the fresh. */
	uint64_t distance_sum;
	uint64_t bins[NR_ACTIVITY_BINS];
	uint32_t unspanned;

	struct visit visit; /* in the latest sample that it had a part in */
	uint32_t hint; /* for period.c, to spare it a look-up */
	struct activity activity;
	uint32_t site;
	uint32_t object;
	uint32_t implied_loads;
	uint32_t space; /* these two as numbered in samples */
	uint32_t thread;
	uint32_t tid;
};

/* The most that stretches held. */
struct reach {
	uint64_t accesses;
	uint64_t blocks;
};

struct locality {
	struct origin **origins;
	size_t nr_origins;
	uint64_t nr_sampled; /* windows that stand for more than they hold */

	/* No reuse can be seen beyond these. */
	struct reach longest;
	struct reach longest_sampled; /* leaves out a start with no gaps */

	/* Of the latest sample. */
	struct activity latest;
	struct origin **visitors;
	uint32_t nr_visitors;
	/* Where in it an origin first touched each of its blocks. */
	uint32_t *firsts;
	uint32_t nr_firsts;
};

struct locality *locality_new(const struct mst_reader *trace,
			      unsigned int block_shift);
/* @sample needs its distances. Without objects, all are the unknown one. */
void locality_add(struct locality *locality, const struct sample *sample);
/* @locality may be NULL. */
void locality_free(struct locality *locality);

#endif
