// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>
#include <unistd.h>

#include "record/perf/points.h"
#include "record/point.h"
#include "record/perf/shape.h"
#include "x86/insn.h"

#define POINTS_PER_HALVING (1 << 17)
#define PERIOD_MAX (UINT64_C(1) << 40)
/* So many without one address are no accident. */
#define SAMPLES_TO_JUDGE 100

void points_init(struct points *points, const struct source_request *request,
		 const struct recipe *recipe, struct sink *sink)
{
	*points = (struct points){ request, recipe, sink, getpid(),
				   .period = recipe->period };
}

void points_finish(struct points *points)
{
	if (!points->nr_samples && points->request->event != EVENT_PAGE_FAULTS)
		sink_warn(
			points->sink,
			"no sample came from %s: the target ran too little for this --ratio, or the PMU is only emulated",
			points->recipe->hardware);
	if (points->nr_samples >= SAMPLES_TO_JUDGE && !points->nr_with_address)
		sink_warn(
			points->sink,
			"no sample from %s had a data address: a newer kernel may give them",
			points->recipe->hardware);
	map_clear(&points->shapes);
}

/* A fault that brings in the instruction itself is no access to data. */
static bool is_fetch(const struct perf_sample *sample)
{
	return sample->addr - sample->ip < X86_LENGTH_MAX;
}

static bool is_requested(const struct points *points,
			 const struct perf_point *point)
{
	const struct source_request *request = points->request;

	if (request->event == EVENT_PAGE_FAULTS)
		return true;
	return ((point->op == PERF_OP_LOAD && request->loads) ||
		(point->op == PERF_OP_STORE && request->stores)) &&
	       point->latency >= points->recipe->min_latency &&
	       (point->latency || request->event != EVENT_LATENCY) &&
	       point->level >= points->recipe->nearest_level;
}

/* Inherited events go on at their first period, so their samples are thinned. */
static bool survives_thinning(const struct points *points, uint64_t period)
{
	uint64_t draw =
		mix64(mix64(points->request->seed) + points->nr_samples);

	return period >= points->period || draw % points->period < period;
}

bool points_select(struct points *points, const struct perf_record *record,
		   size_t event, struct perf_point *point)
{
	const struct recipe *recipe = points->recipe;
	bool is_own = record->pid == (uint32_t)points->collector;

	if (points->request->event == EVENT_PAGE_FAULTS &&
	    (is_own || is_fetch(&record->sample))) {
		sink_count_events(points->sink,
				  -(int64_t)record->sample.period);
		return false;
	}
	if (is_own || !perf_record_is_user(record))
		return false;
	points->nr_samples++;
	if (!perf_point_decode(record, recipe->is_ibs, point))
		return false;
	points->nr_with_address++;
	if (point->op == PERF_OP_EITHER)
		point->op = recipe->ops[event];
	return is_requested(points, point) &&
	       survives_thinning(points, record->sample.period);
}

static uint32_t add_site(struct points *points, uint64_t ip,
			 const struct perf_point *point,
			 const struct place *place)
{
	struct shape shape = shape_at(&points->shapes, place);
	/* Of one that loads and stores, it is the store that a page must allow. */
	bool stores = point->op == PERF_OP_EITHER ? shape.stores :
						    point->op == PERF_OP_STORE;

	return sink_add_site(
		points->sink,
		&(struct sink_site){
			.module = place->module,
			.offset = place->offset,
			.ip = ip,
			.size = point->size ? point->size : shape.size,
			.kind = stores ? MST_STORE : MST_LOAD,
		});
}

void points_add(struct points *points, const struct perf_record *record,
		const struct perf_point *point, const struct place *place)
{
	uint32_t site = add_site(points, record->sample.ip, point, place);
	double weight = MAX(record->sample.period, points->period);
	enum mst_unit unit = points->recipe->unit;
	bool is_counted = points->request->event == EVENT_PAGE_FAULTS;
	const struct mst_window window = {
		.space = place->space,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.start_ns = record->time,
		.end_ns = record->time,
		.weight = weight,
		.unit = unit,
		.origin = is_counted ? MST_ORIGIN_COUNTED : MST_ORIGIN_PMU,
		.rate = unit == MST_UNIT_ACCESSES ? 1 / weight : 0,
	};

	point_add(points->sink, window, site, point);
	if (++points->nr_recorded % POINTS_PER_HALVING == 0 &&
	    !points->request->ratio && points->period < PERIOD_MAX)
		points->period *= 2;
}
