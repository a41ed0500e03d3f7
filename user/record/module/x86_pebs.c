// SPDX-License-Identifier: GPL-2.0
/* pebs as a source: points, and each thread's true count of accesses. */
#include <stdlib.h>

#include "decode/pebs.h"
#include "record/module/driver.h"
#include "record/module/offer.h"
#include "record/perf/shape.h"
#include "record/point.h"
#include "util/alloc.h"
#include "util/clock.h"

#define RING_SIZE (1 << 20)
/* Each point stalls the CPU, so a job that is already running starts lower. */
#define ATTACHED_RATIO 4096
/* Without --ratio, for events that are far rarer than accesses. */
#define FILTERED_DENSITY 8
/* A guess: a record stalls the CPU for as long as so many accesses take. */
#define ACCESSES_PER_STALL 128
#define MAX_LATENCY UINT16_MAX
#define NR_TALLIES 256

/* Gathered for a while, or a thread would add an event at every switch. */
struct tally {
	uint32_t pid;
	uint32_t tid;
	uint64_t accesses;
	uint64_t time_ns;
};

struct sampling {
	const struct module_feed *feed;
	struct map shapes;
	struct tally tallies[NR_TALLIES]; /* by thread, modulo their number */
	uint64_t told_ns;
	uint64_t nr_unclear; /* points that are either loads or stores */
	uint64_t nr_guest_turns;
};

static const struct module_driver driver;

/*
 * Some E-cores give no address with a miss. There the misses are picked from the
 * timed loads, on all cores, so that their weights can be compared.
 */
static bool uses_latency(const struct source_request *request)
{
	struct source_reason unused;

	return request->event == EVENT_LATENCY ||
	       (request->event != EVENT_ACCESSES &&
		!module_honours(&driver, request, &unused));
}

static void configure(const struct source_request *request,
		      struct module_settings *settings)
{
	settings->window = 0;
	settings->ring_size = RING_SIZE;
	if (uses_latency(request))
		settings->event = MEMSAMP_EVENT_LATENCY;
	if (request->ratio)
		return;
	if (!request->launched)
		settings->ratio = ATTACHED_RATIO;
	if (request->event != EVENT_ACCESSES)
		settings->ratio /= FILTERED_DENSITY;
}

static uint32_t densest_ratio(const struct module_settings *settings)
{
	return settings->event <= MEMSAMP_EVENT_STORES ?
		       ACCESSES_PER_STALL :
		       ACCESSES_PER_STALL / FILTERED_DENSITY;
}

static void *open_decoder(const struct module_feed *feed)
{
	struct sampling *sampling = xcalloc(1, sizeof(*sampling));

	sampling->feed = feed;
	return sampling;
}

static void tell_tally(const struct sampling *sampling, struct tally *tally)
{
	const struct mst_event event = {
		.type = MST_EVENT_TOTALS,
		.pid = tally->pid,
		.tid = tally->tid,
		.time_ns = tally->time_ns,
		.totals = { tally->accesses, MST_ORIGIN_PMU },
	};

	if (tally->accesses)
		sink_add_event(sampling->feed->sink, &event);
	tally->accesses = 0;
}

static void tell_gathered(struct sampling *sampling, uint64_t time_ns)
{
	struct mst_event event = { .pid = sampling->feed->request->pid,
				   .time_ns = time_ns };

	for (size_t i = 0; i < NR_TALLIES; i++)
		tell_tally(sampling, &sampling->tallies[i]);
	if (sampling->nr_unclear) {
		event.type = MST_EVENT_LOSS;
		event.loss = (struct mst_loss){ sampling->nr_unclear, 0 };
		sink_add_event(sampling->feed->sink, &event);
	}
	if (sampling->nr_guest_turns) {
		event.type = MST_EVENT_UNSEEN;
		event.unseen =
			(struct mst_unseen){ MST_CAUSE_SYSCALL,
					     sampling->nr_guest_turns, 0 };
		sink_add_event(sampling->feed->sink, &event);
		sink_warn(
			sampling->feed->sink,
			"a thread is not sampled while it runs a virtual machine");
	}
	sampling->nr_unclear = sampling->nr_guest_turns = 0;
	sampling->told_ns = time_ns;
}

static void close_decoder(void *decoder)
{
	struct sampling *sampling = decoder;

	tell_gathered(sampling, now_ns());
	map_clear(&sampling->shapes);
	free(sampling);
}

static void add_tally(struct sampling *sampling, struct tally news)
{
	struct tally *tally = &sampling->tallies[news.tid % NR_TALLIES];

	if (!news.accesses)
		return;
	if (tally->tid != news.tid || tally->pid != news.pid)
		tell_tally(sampling, tally);
	news.accesses += tally->accesses;
	*tally = news;
}

static void take_counts(struct sampling *sampling,
			const struct memsamp_record *head,
			const struct memsamp_pebs_batch *batch)
{
	const struct source_request *request = sampling->feed->request;
	uint64_t own = (request->loads ? batch->loads : 0) +
		       (request->stores ? batch->stores : 0);
	uint64_t others = (request->loads ? batch->other_loads : 0) +
			  (request->stores ? batch->other_stores : 0);

	/* The counters know no guards. */
	if (request->nr_functions)
		return;
	add_tally(sampling,
		  (struct tally){ head->pid, head->tid, own, head->end_ns });
	add_tally(sampling,
		  (struct tally){ request->pid, 0, others, head->end_ns });
}

static bool is_requested(const struct source_request *request,
			 const struct memsamp_pebs_point *raw,
			 const struct perf_point *point)
{
	if (!(raw->flags & MEMSAMP_PEBS_TIMED) ||
	    request->event == EVENT_LATENCY)
		return true;
	return point->level >= (request->event == EVENT_L1_MISS ?
					MST_LEVEL_L2 :
					MST_LEVEL_DRAM);
}

/* MST_NO_ID if neither the record nor the instruction tells its kind. */
static uint32_t add_site(struct sampling *sampling, uint64_t ip,
			 enum perf_op op, const struct place *place)
{
	struct shape shape = shape_at(&sampling->shapes, place);
	bool stores = op == PERF_OP_EITHER ? shape.stores : op == PERF_OP_STORE;
	const struct sink_site site = {
		.module = place->module,
		.offset = place->offset,
		.ip = ip,
		.size = shape.size,
		.kind = stores ? MST_STORE : MST_LOAD,
		.static_class = shape.is_constant ? MST_CLASS_CONSTANT :
						    MST_CLASS_UNKNOWN,
	};

	if (op == PERF_OP_EITHER && shape.loads == shape.stores)
		return MST_NO_ID;
	return sink_add_site(sampling->feed->sink, &site);
}

/* @window has what the points of a batch share. */
static void take_point(struct sampling *sampling, struct mst_window window,
		       const struct memsamp_pebs_point *raw,
		       enum memsamp_intel_core core)
{
	const struct module_feed *feed = sampling->feed;
	struct perf_point point = pebs_point_decode(raw, core);
	struct place place;
	uint32_t site;

	if (!is_requested(feed->request, raw, &point))
		return;
	place = sideband_locate(feed->sideband, window.pid, raw->ip);
	if (!place.is_wanted)
		return;
	site = add_site(sampling, raw->ip, point.op, &place);
	if (site == MST_NO_ID) {
		sampling->nr_unclear++;
		return;
	}
	window.space = place.space;
	point_add(feed->sink, window, site, &point);
}

static void take_points(struct sampling *sampling,
			const struct module_record *record,
			const struct memsamp_pebs_point *points)
{
	const struct memsamp_pebs_batch *batch = record->data;
	struct mst_window window = module_window_of(record);

	window.end = MST_CAUSE_NONE;
	window.weight /= record->head->count;
	if (window.unit == MST_UNIT_ACCESSES)
		window.rate = 1 / window.weight;
	if (sampling->feed->request->ratio &&
	    batch->period != record->head->ratio)
		sink_warn(
			sampling->feed->sink,
			"PEBS cannot sample 1/%u on this CPU, so the ratio is 1/%u",
			record->head->ratio, batch->period);
	for (uint32_t i = 0; i < record->head->count; i++)
		take_point(sampling, window, &points[i], batch->core);
}

static void decode(void *decoder, const struct module_record *record)
{
	const struct memsamp_record *head = record->head;
	const struct memsamp_pebs_point *points =
		pebs_points(record->data, record->size, head->count);
	struct sampling *sampling = decoder;

	if (!points) {
		sampling->nr_unclear++;
		return;
	}
	if (head->count)
		take_points(sampling, record, points);
	take_counts(sampling, head, record->data);
	sampling->nr_guest_turns += head->end == MEMSAMP_END_SYSCALL;
	if (head->end_ns > sampling->told_ns + NS_PER_S / 2)
		tell_gathered(sampling, head->end_ns);
}

static const struct module_driver driver = {
	.id = MEMSAMP_SOURCE_PEBS,
	.is_hardware = true,
	.configure = configure,
	.densest_ratio = densest_ratio,
	.open = open_decoder,
	.decode = decode,
	.close = close_decoder,
};

static bool probe(struct source_reason *why)
{
	return module_probe(&driver, why);
}

static bool honours(const struct source_request *request,
		    struct source_reason *why)
{
	struct source_request sampled = *request;

	if (request->min_latency > MAX_LATENCY)
		return source_refuse(
			why, "PEBS times loads up to latency:%u; ask for less",
			MAX_LATENCY);
	if (!request->is_named && request->event == EVENT_ACCESSES &&
	    module_is_model())
		return source_refuse(
			why,
			"its model sees only accesses that a program announces; ask for it with --source pebs");
	if (uses_latency(request))
		sampled.event = EVENT_LATENCY;
	return module_honours(&driver, &sampled, why);
}

static void describe(const struct source_request *request,
		     struct mst_info *info)
{
	module_describe(request, info);
	info->capabilities =
		(request->stores ? MST_CAN_STORES : 0) |
		(request->nr_functions ? 0 : MST_CAN_TOTALS) |
		(uses_latency(request) ? MST_CAN_LATENCY | MST_CAN_LEVEL : 0);
}

static struct source_run *start(const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	if (request->event != EVENT_LATENCY && uses_latency(request))
		sink_warn(
			sink,
			"this CPU gives no address with a miss, so the misses are those among the loads that it times");
	return module_start(&driver, request, sink, done_fd, why);
}

const struct source pebs_source = {
	.name = "pebs",
	.options = OPTION_ALL | OPTION_CGROUP | OPTION_LATENCY |
		   OPTION_L1_MISS | OPTION_LLC_MISS | OPTION_LOADS |
		   OPTION_STORES | OPTION_FUNCTION | OPTION_RATIO,
	.probe = probe,
	.honours = honours,
	.describe = describe,
	.start = start,
	.stop = module_stop,
};
