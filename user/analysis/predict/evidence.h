/* SPDX-License-Identifier: GPL-2.0 */
/* What misses.c gathers and answers.c draws on. Private to the two. */
#ifndef PREDICT_EVIDENCE_H
#define PREDICT_EVIDENCE_H

#include "analysis/predict/misses.h"
#include "analysis/predict/tail.h"

/* No question is about a cache so small that a nearer reuse would miss. */
#define CACHE_BYTES_MIN 4096

struct stretch {
	uint64_t id;
	uint64_t accesses;
	uint32_t blocks;
	bool is_sampled; /* the thread has had a gap that was left to chance */
};

struct misses {
	const struct context *context;
	enum misses_scope scope;
	unsigned int shift;
	uint32_t distance_min;

	/* Weights in accesses, by part. */
	struct parts parts;
	struct ledger distances; /* within stretches */
	struct tail *tail; /* the other accesses of sampled windows */
	struct ledger hashed; /* distances, from the hashed stream */
	struct ledger levels; /* of points, by enum mst_level */
	double hashed_period; /* 1 / its lowest rate, or 0 */
	double window_weight_max;

	struct blocks *blocks; /* the context's, unless it has a recency */
	struct subset *subset;
	struct recency
		*recency; /* only where the shared distances will not do */
	struct stretch *stretches; /* by thread */
	size_t nr_stretches;
	uint64_t nr_ids;
	uint64_t nr_sampled;
	uint64_t nr_cuts; /* in threads that were seen in full */
	uint32_t part[MST_WINDOW_MAX]; /* of each access, or MST_NO_ID */

	/* From misses_finish(). */
	enum misses_basis basis;
	struct estimate data_size; /* in blocks */
	bool is_whole; /* nothing but the kept accesses goes through the cache */
};

#endif
