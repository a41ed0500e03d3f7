// SPDX-License-Identifier: GPL-2.0
/* power8 as a source: points, and the true count of accesses. */
#include <stdlib.h>

#include "decode/power8.h"
#include "record/module/driver.h"
#include "record/point.h"
#include "util/alloc.h"
#include "util/clock.h"

#define RING_SIZE (1 << 20)
/* Each point is an interrupt, so it starts lower than a buffered source. */
#define FIRST_RATIO 16384

struct sampling {
	const struct module_feed *feed;
	uint64_t accesses; /* that the sink has not been told of */
	uint64_t told_ns;
};

static void configure(const struct source_request *request,
		      struct module_settings *settings)
{
	settings->ring_size = RING_SIZE;
	if (!request->ratio && !request->launched)
		settings->ratio = FIRST_RATIO;
}

static void *open_decoder(const struct module_feed *feed)
{
	struct sampling *sampling = xcalloc(1, sizeof(*sampling));

	sampling->feed = feed;
	return sampling;
}

static void tell_totals(struct sampling *sampling, uint64_t time_ns)
{
	const struct module_feed *feed = sampling->feed;
	const struct mst_event event = {
		.type = MST_EVENT_TOTALS,
		.pid = feed->request->pid,
		.time_ns = time_ns,
		.totals = { sampling->accesses, MST_ORIGIN_PMU },
	};

	/* The counters know no guards. */
	if (sampling->accesses && !feed->request->nr_functions)
		sink_add_event(feed->sink, &event);
	sampling->accesses = 0;
	sampling->told_ns = time_ns;
}

static void close_decoder(void *decoder)
{
	tell_totals(decoder, now_ns());
	free(decoder);
}

static void take_point(const struct module_feed *feed,
		       const struct module_record *record,
		       const struct memsamp_power8_point *raw)
{
	struct perf_point point = power8_point_decode(raw);
	struct mst_window window = module_window_of(record);
	struct sink_site site;
	struct place place;

	if (point.latency < feed->request->min_latency)
		return;
	place = sideband_locate(feed->sideband, window.pid, raw->siar);
	if (!place.is_wanted)
		return;
	if (window.unit == MST_UNIT_ACCESSES)
		window.rate = 1 / window.weight;
	window.space = place.space;
	site = (struct sink_site){
		.module = place.module,
		.offset = place.offset,
		.ip = raw->siar,
		.kind = point.op == PERF_OP_STORE ? MST_STORE : MST_LOAD,
	};
	point_add(feed->sink, window, sink_add_site(feed->sink, &site), &point);
}

static void decode(void *decoder, const struct module_record *record)
{
	const struct memsamp_power8_counts *counts = record->data;
	struct sampling *sampling = decoder;
	const struct source_request *request = sampling->feed->request;

	if (record->size < sizeof(*counts))
		return;
	sampling->accesses += (request->loads ? counts->loads : 0) +
			      (request->stores ? counts->stores : 0);
	if (record->size >=
	    sizeof(*counts) + sizeof(struct memsamp_power8_point))
		take_point(sampling->feed, record, (const void *)(counts + 1));
	if (record->head->end_ns > sampling->told_ns + NS_PER_S / 2)
		tell_totals(sampling, record->head->end_ns);
}

static const struct module_driver driver = {
	.id = MEMSAMP_SOURCE_POWER8,
	.is_hardware = true,
	.configure = configure,
	.open = open_decoder,
	.decode = decode,
	.close = close_decoder,
};

static bool probe(struct source_reason *why)
{
#ifdef __powerpc64__
	return module_probe(&driver, why);
#else
	return source_refuse(why, "it needs a POWER8 machine");
#endif
}

static bool honours(const struct source_request *request,
		    struct source_reason *why)
{
	return module_honours(&driver, request, why);
}

static void describe(const struct source_request *request,
		     struct mst_info *info)
{
	module_describe(request, info);
	info->capabilities =
		MST_CAN_LEVEL | (request->stores ? MST_CAN_STORES : 0) |
		(request->nr_functions ? 0 : MST_CAN_TOTALS) |
		(request->event == EVENT_LATENCY ? MST_CAN_LATENCY : 0);
}

static struct source_run *start(const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	return module_start(&driver, request, sink, done_fd, why);
}

const struct source power8_source = {
	.name = "power8",
	.options = OPTION_ALL | OPTION_CGROUP | OPTION_LATENCY |
		   OPTION_L1_MISS | OPTION_LLC_MISS | OPTION_LOADS |
		   OPTION_STORES | OPTION_FUNCTION | OPTION_RATIO,
	.probe = probe,
	.honours = honours,
	.describe = describe,
	.start = start,
	.stop = module_stop,
};
