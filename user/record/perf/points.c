// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/perf/points.h"
#include "x86/insn.h"

#define POINTS_PER_HALVING (1 << 17)
#define PERIOD_MAX (UINT64_C(1) << 40)
/* So many without one address are no accident. */
#define SAMPLES_TO_JUDGE 100

/* What an instruction does to memory, packed so that it is never 0. */
#define SHAPE_KNOWN 1
#define SHAPE_STORES 2
#define SHAPE_SIZE_SHIFT 2
#define MODULE_SHIFT 40

void points_init(struct points *points, const struct source_request *request,
		 const struct recipe *recipe, struct sink *sink)
{
	*points = (struct points){ request, recipe, sink, getpid(),
				   .period = recipe->period };
}

void points_finish(struct points *points)
{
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

#ifdef __x86_64__
/* Of one that loads and stores, it is the store that a page must allow. */
static uint64_t read_shape(const struct place *place)
{
	uint8_t ident[EI_NIDENT], code[X86_LENGTH_MAX];
	ssize_t length = pread(place->fd, code, sizeof(code), place->offset);
	const struct x86_access *access;
	struct x86_insn insn;

	if (length <= 0 ||
	    pread(place->fd, ident, sizeof(ident), 0) != sizeof(ident) ||
	    ident[EI_CLASS] != ELFCLASS64)
		return SHAPE_KNOWN;
	x86_decode(&insn, place->offset, code, length);
	if (!insn.nr_accesses)
		return SHAPE_KNOWN;
	access = &insn.accesses[insn.nr_accesses - 1];
	return SHAPE_KNOWN | (access->store ? SHAPE_STORES : 0) |
	       (uint64_t)access->size << SHAPE_SIZE_SHIFT;
}
#else
static uint64_t read_shape(const struct place *place)
{
	(void)place;
	return SHAPE_KNOWN;
}
#endif

static uint64_t shape_at(struct points *points, const struct place *place)
{
	uint64_t key = (uint64_t)place->module << MODULE_SHIFT ^ place->offset;
	uint64_t shape =
		place->fd < 0 ? SHAPE_KNOWN : map_get(&points->shapes, key);

	if (!shape) {
		shape = read_shape(place);
		map_put(&points->shapes, key, shape);
	}
	return shape;
}

static uint32_t add_site(struct points *points, uint64_t ip,
			 const struct perf_point *point,
			 const struct place *place)
{
	uint64_t shape = shape_at(points, place);
	bool stores = point->op == PERF_OP_EITHER ? shape & SHAPE_STORES :
						    point->op == PERF_OP_STORE;

	return sink_add_site(points->sink,
			     &(struct sink_site){
				     .module = place->module,
				     .offset = place->offset,
				     .ip = ip,
				     .size = point->size ?
						     point->size :
						     shape >> SHAPE_SIZE_SHIFT,
				     .kind = stores ? MST_STORE : MST_LOAD,
			     });
}

void points_add(struct points *points, const struct perf_record *record,
		const struct perf_point *point, const struct place *place)
{
	uint32_t site = add_site(points, record->sample.ip, point, place);
	double weight = MAX(record->sample.period, points->period);
	enum mst_unit unit = points->recipe->unit;
	uint32_t level = point->level;

	sink_add_window(
		points->sink,
		&(struct mst_window){
			.space = place->space,
			.pid = record->pid,
			.tid = record->tid,
			.cpu = record->cpu,
			.start_ns = record->time,
			.end_ns = record->time,
			.weight = weight,
			.unit = unit,
			.origin = points->request->event == EVENT_PAGE_FAULTS ?
					  MST_ORIGIN_COUNTED :
					  MST_ORIGIN_PMU,
			.rate = unit == MST_UNIT_ACCESSES ? 1 / weight : 0,
			.count = 1,
			.site = &site,
			.addr = &point->addr,
			.latency = point->latency ? &point->latency : NULL,
			.level = level ? &level : NULL,
			.outcome = point->outcome ? &point->outcome : NULL,
		});
	if (++points->nr_recorded % POINTS_PER_HALVING == 0 &&
	    !points->request->ratio && points->period < PERIOD_MAX)
		points->period *= 2;
}
