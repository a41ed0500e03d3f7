// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "foreign/perf/samples.h"
#include "foreign/perf/weight.h"

#define LOST_BY_FILTER (1U << 15) /* dropped on purpose, by a BPF filter */
#define EVENTS_NAMED 6

/* What describes the events comes before the first sample. */
static void prepare(struct perf_samples *samples)
{
	struct perf_header *header = samples->header;

	for (size_t i = 0; i < header->nr_events; i++) {
		struct perf_file_event *event = &header->events[i];

		event->counted = perf_counted_by(header, &event->attr);
		event->gives_addresses =
			perf_gives_data_addresses(header, &event->attr);
		event->is_ibs = perf_header_pmu(header, &event->attr) ==
				PERF_PMU_IBS_OP;
	}
	samples->nr_prepared = header->nr_events;
	samples->unit = perf_unit_of(header, PERF_SAMPLE_ADDR);
	samples->aux_unit = perf_unit_of(header, PERF_SAMPLE_AUX);
}

static bool decode(const struct perf_file_event *event,
		   const struct perf_record *record, struct perf_point *point)
{
	if (!perf_point_decode(record, event->is_ibs, point))
		return false;
	if (point->op != PERF_OP_EITHER)
		return true;
	if (event->counted == PERF_COUNTS_LOADS)
		point->op = PERF_OP_LOAD;
	else if (event->counted == PERF_COUNTS_STORES)
		point->op = PERF_OP_STORE;
	return event->gives_addresses;
}

bool perf_samples_decode(struct perf_samples *samples,
			 struct perf_file_event *event,
			 const struct perf_record *record,
			 struct perf_access *access)
{
	if (samples->nr_prepared != samples->header->nr_events)
		prepare(samples);
	event->nr_samples++;
	if (!decode(event, record, &access->point))
		return false;
	event->nr_points++;
	samples->nr_points++;
	samples->nr_undirected += access->point.op == PERF_OP_EITHER;
	access->time = record->time;
	access->ip = record->sample.ip;
	access->period = record->sample.period;
	access->pid = record->pid;
	access->tid = record->tid;
	access->cpu = record->cpu;
	access->in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			    PERF_RECORD_MISC_KERNEL;
	return true;
}

void perf_samples_add(struct perf_samples *samples,
		      const struct perf_access *access)
{
	const struct perf_point *point = &access->point;
	struct address_space *space =
		perf_places_space(samples->places, access->pid, access->time);
	uint32_t *can = &samples->in->info.capabilities;
	struct mst_window *window = &samples->window;

	samples->site = perf_places_site(
		samples->places, space, access->ip, point->size,
		point->op == PERF_OP_STORE ? MST_STORE : MST_LOAD,
		access->in_kernel);
	window->space = space->id;
	window->pid = access->pid;
	window->tid = access->tid;
	window->cpu = access->cpu;
	window->start_ns = window->end_ns = access->time;
	window->count = 1;
	window->site = &samples->site;
	window->addr = &point->addr;
	samples->level = point->level;
	*can |= (point->op == PERF_OP_STORE ? MST_CAN_STORES : 0) |
		(point->latency ? MST_CAN_LATENCY : 0) |
		(point->level ? MST_CAN_LEVEL : 0);
	/* Points with the same columns share a batch in the trace file. */
	if (window->level || point->latency || point->level || point->outcome) {
		window->latency = &point->latency;
		window->level = &samples->level;
		window->outcome = &point->outcome;
	}
	perf_weigh(window, access->period ? samples->unit : MST_UNIT_UNKNOWN,
		   (double)access->period);
	foreign_add_window(samples->in, window);
}

static void add_lost_samples(struct perf_samples *samples,
			     const struct perf_file_event *event,
			     const struct perf_record *record)
{
	if (record->misc & LOST_BY_FILTER)
		return;
	/* perf writes these last, with no time, from each event's counter. */
	if (!record->time && event->attr.read_format & PERF_READ_LOST)
		samples->lost_totals += record->lost;
	else
		samples->lost_otherwise += record->lost;
}

void perf_samples_add_loss(struct perf_samples *samples,
			   const struct perf_file_event *event,
			   const struct perf_record *record)
{
	samples->time = MAX(samples->time, record->time);
	if (record->type == PERF_RECORD_LOST)
		samples->lost_in_rings += record->lost;
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		add_lost_samples(samples, event, record);
	else if (record->type == PERF_RECORD_THROTTLE)
		samples->nr_throttles++;
}

static uint64_t nr_lost(const struct perf_samples *samples)
{
	return MAX(samples->lost_in_rings, samples->lost_totals) +
	       samples->lost_otherwise;
}

static void __attribute__((format(printf, 3, 4)))
append(char *text, size_t size, const char *format, ...)
{
	size_t length = strlen(text);
	va_list args;

	va_start(args, format);
	vsnprintf(text + length, size - length, format, args);
	va_end(args);
}

/* The mode names the events, so that no report passes faults off as accesses. */
static void describe_points(struct perf_samples *samples)
{
	const struct perf_header *header = samples->header;
	struct mst_info *info = &samples->in->info;
	uint64_t period = 0;
	char names[256] = "";

	for (size_t i = 0; i < header->nr_events; i++) {
		const struct perf_file_event *event = &header->events[i];
		uint64_t own = event->attr.freq ? 0 : event->attr.sample_period;

		if (!event->nr_points)
			continue;
		period = !*names || own == period ? own : 0;
		append(names, sizeof(names), "%s%s", *names ? " + " : "",
		       event->name);
	}
	info->mode = foreign_keep(samples->in, names);
	if (samples->unit == MST_UNIT_ACCESSES && period)
		info->ratio = 1 / (double)period;
	if (samples->nr_undirected)
		foreign_warn(
			samples->in,
			"%" PRIu64
			" samples do not say whether they load or store, and count as loads",
			samples->nr_undirected);
}

void perf_samples_finish(struct perf_samples *samples)
{
	struct mst_event event = {
		.type = MST_EVENT_LOSS,
		.time_ns = samples->time,
		.loss = { nr_lost(samples), samples->nr_throttles },
	};

	if (samples->nr_points)
		describe_points(samples);
	if (event.loss.records || event.loss.windows)
		foreign_add_event(samples->in, &event);
	if (samples->nr_throttles)
		foreign_warn(
			samples->in,
			"the kernel throttled sampling %" PRIu64
			" times, so busy stretches lack samples; record with a longer period",
			samples->nr_throttles);
}

void perf_samples_describe(const struct perf_samples *samples, char *text,
			   size_t size)
{
	const struct perf_header *header = samples->header;
	uint64_t total = 0;
	size_t named = 0;

	for (size_t i = 0; i < header->nr_events; i++)
		total += header->events[i].nr_samples;
	snprintf(text, size, "%" PRIu64 " sample%s", total,
		 total == 1 ? "" : "s");
	if (total)
		append(text, size, " without a data address");
	for (size_t i = 0; i < header->nr_events; i++) {
		const struct perf_file_event *event = &header->events[i];

		if (event->nr_samples && named++ < EVENTS_NAMED)
			append(text, size, "%s%" PRIu64 " of %s",
			       named > 1 ? ", " : " (", event->nr_samples,
			       event->name);
	}
	if (named)
		append(text, size, named > EVENTS_NAMED ? ", ...)" : ")");
	if (nr_lost(samples))
		append(text, size, ", and %" PRIu64 " lost", nr_lost(samples));
}
