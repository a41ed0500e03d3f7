// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/advice/diagnosis.h"
#include "analysis/conflicts.h"
#include "analysis/places.h"
#include "util/alloc.h"

/* A stream with less of all misses is not looked at. */
#define STREAM_SHARE_MIN 0.0005
/* What a finding must have to be worth a programmer's time. */
#define SHARE_MIN 0.04
#define MISSES_PER_ACCESS_MIN 0.002
#define MISSES_MIN 10000
#define SEEN_MIN 16
/* A single pass beside a fault this many times heavier is only its set-up. */
#define SET_UP_FACTOR 2
/* Samples of a line that is truly shared can go to different bytes by chance. */
#define CONTESTED_SEEN_MIN 4

#define METHOD_SIMULATED "simulated first-level cache"
#define METHOD_LEVELS "sampled levels"
#define METHOD_CONTESTED "if each contested access misses"

static struct finding *find_or_add(struct findings *findings, struct map *ids,
				   uint64_t key)
{
	if (!map_get(ids, key)) {
		findings->all =
			xgrow(findings->all, &findings->capacity,
			      findings->count + 1, sizeof(*findings->all));
		findings->all[findings->count] = (struct finding){ 0 };
		map_put(ids, key, ++findings->count);
	}
	return &findings->all[map_get(ids, key) - 1];
}

static uint64_t function_of(const struct context *context, uint32_t site)
{
	struct rank rank = rank_of_site(context, site);

	return function_key(rank.site, rank.module);
}

static bool is_named(const struct context *context, uint32_t object)
{
	return object != OBJECT_UNKNOWN &&
	       !objects_get(context->objects, object)->is_nameless;
}

/* A fault lies in a layout, whoever uses it, or in a loop, whatever it uses. */
static uint64_t key_of(const struct context *context, enum fault fault,
		       uint32_t site, uint32_t object)
{
	bool is_in_layout = fault == FAULT_LOW_LINE_USE ||
			    fault == FAULT_TLB_REACH ||
			    fault == FAULT_FALSE_SHARING;

	return mix64(fault) + (is_in_layout && is_named(context, object) ?
				       object :
				       function_of(context, site));
}

/* Streams of one loop rise and fall together, so their deviations add up. */
static void add_tally(struct tally *sum, const struct tally *part)
{
	sum->seen += part->seen;
	sum->weight += part->weight;
	sum->squares = pow(sqrt(sum->squares) + sqrt(part->squares), 2);
	sum->products += part->products;
}

static void add_stream(struct finding *finding, const struct context *context,
		       const struct stream *stream)
{
	if (finding->stream) {
		finding->has_other_objects |= finding->object != stream->object;
		finding->has_other_functions |=
			function_of(context, finding->site) !=
			function_of(context, stream->site);
	}
	if (!finding->stream ||
	    stream->misses.weight > finding->stream->misses.weight) {
		finding->stream = stream;
		finding->site = stream->site;
		finding->object = stream->object;
		finding->field = stream->field;
	}
	add_tally(&finding->misses, &stream->misses);
	for (int i = 0; i < NR_SYMPTOMS; i++)
		finding->sums[i] += stream->sums[i];
}

static void add_streams(struct findings *findings, struct map *ids,
			const struct evidence *evidence)
{
	const struct streams *streams = &evidence->streams;

	for (size_t i = 0; i < streams->count; i++) {
		const struct stream *stream = &streams->all[i];
		struct finding *finding;
		enum fault fault;

		if (stream->misses.weight <=
		    STREAM_SHARE_MIN * streams->misses.weight)
			continue;
		fault = diagnose(evidence, stream);
		if (fault == FAULT_NONE)
			continue;
		finding = find_or_add(findings, ids,
				      key_of(evidence->context, fault,
					     stream->site, stream->object));
		finding->fault = fault;
		add_stream(finding, evidence->context, stream);
	}
}

static void add_line(struct finding *finding, const struct claims *claims,
		     const struct shared_line *line)
{
	struct tally contested = conflicts_contested(claims, line);
	const struct claim *a = line->falsely.heavier;
	const struct claim *b = line->falsely.lighter;
	struct contest *contest = &finding->contest;

	if (!contest->nr_lines++) {
		finding->fault = FAULT_FALSE_SHARING;
		finding->site = a->site;
		finding->object = a->object;
		finding->field = a->field;
		contest->heavier = a;
		contest->lighter = b;
	}
	contest->is_concurrent |=
		a->first_ns <= b->last_ns && b->first_ns <= a->last_ns;
	finding->misses.seen += contested.seen;
	finding->misses.weight += contested.weight;
	for (size_t i = 0; i < line->nr_claims; i++)
		contest->accesses += line->claims[i].weight;
}

static void add_lines(struct findings *findings, struct map *ids,
		      struct evidence *evidence)
{
	struct shared_line *lines;
	size_t count = conflicts_find(&evidence->claims, &lines);

	for (const struct shared_line *line = lines; count; count--, line++) {
		const struct conflict *falsely = &line->falsely;

		/* Padding cannot help a line that is fought over anyway. */
		if (conflict_weight(falsely) <=
			    2 * conflict_weight(&line->truly) ||
		    falsely->lighter->seen < CONTESTED_SEEN_MIN)
			continue;
		add_line(find_or_add(findings, ids,
				     key_of(evidence->context,
					    FAULT_FALSE_SHARING,
					    falsely->heavier->site,
					    falsely->heavier->object)),
			 &evidence->claims, line);
	}
	free(lines);
}

static bool matters(const struct evidence *evidence,
		    const struct finding *finding)
{
	const struct streams *streams = &evidence->streams;
	double misses = finding->misses.weight;

	return finding->misses.seen >= SEEN_MIN &&
	       misses >= SHARE_MIN * streams->misses.weight &&
	       misses >= MISSES_PER_ACCESS_MIN * streams->accesses &&
	       (evidence->context->census.unit != MST_UNIT_ACCESSES ||
		misses >= MISSES_MIN);
}

/* A shuffle misses on its loads, and then stores there. A look-up only reads. */
static bool changes_its_object(const struct evidence *evidence,
			       const struct finding *finding)
{
	const struct streams *streams = &evidence->streams;
	uint64_t function = function_of(evidence->context, finding->site);

	for (size_t i = 0; i < streams->count; i++) {
		const struct stream *stream = &streams->all[i];

		if (stream->object == finding->object &&
		    stream_stores(streams, stream) &&
		    function_of(evidence->context, stream->site) == function)
			return true;
	}
	return false;
}

static bool is_set_up(const struct evidence *evidence,
		      const struct finding *finding)
{
	const struct stream *stream = finding->stream;

	return (finding->fault == FAULT_SCATTERED ||
		finding->fault == FAULT_UNSORTED_INDICES) &&
	       stream->sums[ACCESSES] * stream->size <=
		       SET_UP_PASSES_MAX *
			       stream_extent(&evidence->streams, stream) &&
	       changes_its_object(evidence, finding);
}

/* Whether to mend @other is likely to do away with @finding, or to dwarf it. */
static bool overshadows(const struct evidence *evidence,
			const struct finding *other,
			const struct finding *finding)
{
	double ratio = other->misses.weight / finding->misses.weight;

	if (!finding->stream || !other->stream)
		return false;
	if (ratio >= SET_UP_FACTOR && is_set_up(evidence, finding))
		return true;
	if (other->object != finding->object ||
	    other->fault == finding->fault ||
	    !is_named(evidence->context, finding->object))
		return false;
	/* Whatever builds a list misses as often as one walk of it. */
	if (other->fault == FAULT_POINTER_CHASE)
		return ratio > 1.0 / SET_UP_FACTOR;
	return ratio >= SET_UP_FACTOR;
}

static bool stands(const struct evidence *evidence,
		   const struct findings *findings,
		   const struct finding *finding)
{
	if (!matters(evidence, finding))
		return false;
	for (size_t i = 0; i < findings->count; i++)
		if (matters(evidence, &findings->all[i]) &&
		    overshadows(evidence, &findings->all[i], finding))
			return false;
	return true;
}

/* The model has no coherence, so @contested accesses come on top of its misses. */
static struct estimate share_of(const struct evidence *evidence,
				const struct finding *finding, double contested)
{
	const struct tally *whole = &evidence->streams.misses;
	double all = whole->weight + contested, own = finding->misses.weight;
	double most = finding->contest.accesses;
	struct estimate share;

	if (!finding->stream)
		return (struct estimate){ own / all, 0,
					  most / (all - own + most),
					  METHOD_CONTESTED };
	share = share_estimate(&finding->misses, whole,
			       census_doubt(&evidence->context->census));
	share.value *= whole->weight / all;
	share.low *= whole->weight / all;
	share.method = evidence->context->sites.are_points ? METHOD_LEVELS :
							     METHOD_SIMULATED;
	return share;
}

static int heavier_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->misses.weight != b->misses.weight)
		return a->misses.weight > b->misses.weight ? -1 : 1;
	return a->site < b->site ? -1 : a->site > b->site;
}

struct findings findings_of(struct evidence *evidence)
{
	struct findings all = { 0 }, kept = { 0 };
	struct map ids = { 0 };
	double contested = 0;

	add_streams(&all, &ids, evidence);
	add_lines(&all, &ids, evidence);
	kept.capacity = all.count + 1;
	kept.all = xcalloc(kept.capacity, sizeof(*kept.all));
	for (size_t i = 0; i < all.count; i++) {
		if (!stands(evidence, &all, &all.all[i]))
			continue;
		kept.all[kept.count++] = all.all[i];
		contested += all.all[i].stream ? 0 : all.all[i].misses.weight;
	}
	for (size_t i = 0; i < kept.count; i++)
		kept.all[i].share = share_of(evidence, &kept.all[i], contested);
	qsort(kept.all, kept.count, sizeof(*kept.all), heavier_first);
	map_clear(&ids);
	free(all.all);
	return kept;
}
