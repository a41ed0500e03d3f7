// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/advice/diagnosis.h"

#define MOST 0.5
#define LINE_USE_LOW 0.45
/* Of a stream's accesses. A tiled loop misses on an eighth of its doubles. */
#define STRIDE_MISSES_MIN 0.4
#define JUMP_MISSES_MIN 0.2
/* Of its misses. */
#define DISTANT_MIN 0.25
#define FAR_MIN 0.3
/* With fewer rows than this, padding is an easier cure than a new loop order. */
#define COLUMN_ROWS_MIN 100
/* Sweeps over up to this many times a cache, this often, are worth blocking. */
#define MISFIT_MAX 1.5
#define MISFIT_PASSES_MIN 32
#define MISFIT_SHARE_MIN 0.8
#define MISFIT_LEAPS_MIN 6
#define ROUNDING 0.001
#define SPARSE_LINES_MAX 4 /* in a page */
#define RETURNS_MIN 32

static double of_misses(const struct stream *stream, enum symptom symptom)
{
	return symptom_share(stream->sums, symptom, MISSES);
}

static double miss_ratio(const struct stream *stream)
{
	return symptom_share(stream->sums, MISSES, ACCESSES);
}

double line_use(const struct streams *streams, const double sums[NR_SYMPTOMS])
{
	if (streams_lack_sizes(streams) || !(sums[EVICTIONS] > 0))
		return NAN;
	return sums[USED_BYTES] / sums[EVICTIONS] /
	       (double)streams->yardstick.line_bytes;
}

bool walks_columns(const struct evidence *evidence, const struct stream *stream)
{
	const struct object *object =
		objects_get(evidence->context->objects, stream->object);

	/* A walk over several arrays of structures shifts too. */
	return stream->shifts > 1 &&
	       (llabs(stream->stride) > NEAR_BYTES ||
		(object->nr_blocks <= 1 && stream->field == FIELD_NONE &&
		 stream->object != OBJECT_UNKNOWN && !object->is_nameless));
}

static bool is_strided(const struct stream *stream)
{
	return of_misses(stream, STRIDED) > MOST;
}

static enum fault judge_conflicts(const struct evidence *evidence,
				  const struct stream *stream, double extent)
{
	const struct yardstick *yardstick = &evidence->streams.yardstick;

	if (miss_ratio(stream) < STRIDE_MISSES_MIN ||
	    extent <= (double)yardstick->l1_bytes)
		return FAULT_NONE;
	return is_strided(stream) && stream->longest_run >= COLUMN_ROWS_MIN &&
			       llabs(stream->stride) > NEAR_BYTES &&
			       walks_columns(evidence, stream) ?
		       FAULT_LARGE_STRIDE :
		       FAULT_SET_CONFLICT;
}

/*
 * Passes over one part after another have the same extent and number. They
 * differ in their reuse, where it is in view, and seldom leap.
 */
static bool sweeps_it_whole(const struct stream *stream)
{
	double distant = of_misses(stream, DISTANT);

	return stream->leaps >= MISFIT_LEAPS_MIN &&
	       distant - of_misses(stream, COLD) + ROUNDING >= 1 - distant;
}

/* Prefetchers serve a sweep well, so only waste and a near fit count. */
static enum fault judge_sweep(const struct evidence *evidence,
			      const struct stream *stream, double extent)
{
	const struct streams *streams = &evidence->streams;
	const struct yardstick *yardstick = &streams->yardstick;
	double passes = stream_passes(streams, stream);

	if (line_use(streams, stream->sums) < LINE_USE_LOW) {
		/* To set memory up, as malloc() does, is no use of it. */
		if (of_misses(stream, DISTANT) < DISTANT_MIN ||
		    (stream_stores(streams, stream) &&
		     passes <= SET_UP_PASSES_MAX))
			return FAULT_NONE;
		return is_strided(stream) && walks_columns(evidence, stream) ?
			       FAULT_LARGE_STRIDE :
			       FAULT_LOW_LINE_USE;
	}
	if (extent <= MISFIT_MAX * (double)yardstick->l2_bytes &&
	    evidence->context->census.unit == MST_UNIT_ACCESSES &&
	    passes >= MISFIT_PASSES_MIN && sweeps_it_whole(stream) &&
	    stream->misses.weight >= MISFIT_SHARE_MIN * streams->misses.weight)
		return FAULT_NARROW_MISFIT;
	return FAULT_NONE;
}

/* The state of a random number generator feeds addresses too. */
static bool is_index_array(const struct evidence *evidence, uint32_t site)
{
	const struct streams *streams = &evidence->streams;

	if (sites_classify(&evidence->context->sites, site) !=
	    MST_CLASS_STRIDED)
		return false;
	for (size_t i = 0; i < streams->count; i++)
		if (streams->all[i].site == site &&
		    stream_extent(streams, &streams->all[i]) >
			    (double)streams->yardstick.page_bytes)
			return true;
	return false;
}

static bool has_sparse_pages(const struct yardstick *yardstick,
			     const struct stream *stream)
{
	return stream->pages > yardstick->tlb_entries &&
	       stream->returns >= RETURNS_MIN &&
	       stream->same_lines * SPARSE_LINES_MAX >= stream->returns;
}

static enum fault judge_jumps(const struct evidence *evidence,
			      const struct stream *stream)
{
	struct feeding feeding = feeds_judge(evidence->feeds, stream->site);
	bool is_sparse = has_sparse_pages(&evidence->streams.yardstick, stream);

	if (miss_ratio(stream) < JUMP_MISSES_MIN ||
	    of_misses(stream, FAR) < FAR_MIN ||
	    (of_misses(stream, DISTANT) < DISTANT_MIN && !is_sparse))
		return FAULT_NONE;
	/* With no ip, one site stands for all, and two sweeps look like jumps. */
	if (!mst_get_site(evidence->context->trace, stream->site)->ip &&
	    miss_ratio(stream) < STRIDE_MISSES_MIN)
		return FAULT_NONE;
	if (feeding.addressing == ADDRESSING_CHAIN)
		return FAULT_POINTER_CHASE;
	if (is_sparse)
		return FAULT_TLB_REACH;
	return feeding.addressing == ADDRESSING_INDEXED &&
			       is_index_array(evidence, feeding.feeder) ?
		       FAULT_UNSORTED_INDICES :
		       FAULT_SCATTERED;
}

static enum fault judge_points(const struct evidence *evidence,
			       const struct stream *stream)
{
	if (sites_classify(&evidence->context->sites, stream->site) ==
	    MST_CLASS_STRIDED)
		return FAULT_NONE;
	if (symptom_share(stream->sums, DISTANT, ACCESSES) >= DISTANT_MIN)
		return FAULT_SERVED_FAR;
	return symptom_share(stream->sums, TLB_MISSES, ACCESSES) >=
			       DISTANT_MIN ?
		       FAULT_SAMPLED_TLB :
		       FAULT_NONE;
}

/* However long its steps are, this has no loops to interchange. */
static bool picks_a_field(const struct evidence *evidence,
			  const struct stream *stream)
{
	return stream->field != FIELD_NONE && is_strided(stream) &&
	       !walks_columns(evidence, stream) &&
	       line_use(&evidence->streams, stream->sums) < LINE_USE_LOW;
}

enum fault diagnose(const struct evidence *evidence,
		    const struct stream *stream)
{
	const struct streams *streams = &evidence->streams;
	double extent = stream_extent(streams, stream);

	if (evidence->context->sites.are_points)
		return judge_points(evidence, stream);
	if (of_misses(stream, CONFLICTS) > MOST)
		return judge_conflicts(evidence, stream, extent);
	if (extent <= (double)streams->yardstick.l2_bytes)
		return FAULT_NONE;
	if (of_misses(stream, NEAR) > MOST || picks_a_field(evidence, stream))
		return judge_sweep(evidence, stream, extent);
	if (!is_strided(stream))
		return judge_jumps(evidence, stream);
	/* An unrolled loop, or one over large records, may use all that it gets. */
	return miss_ratio(stream) >= STRIDE_MISSES_MIN &&
			       !(line_use(streams, stream->sums) > MOST) ?
		       FAULT_LARGE_STRIDE :
		       FAULT_NONE;
}
