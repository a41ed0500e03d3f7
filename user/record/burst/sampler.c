// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "record/burst/sampler.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

#define SHORT_WINDOW 1024
#define LONG_WINDOW 8192
/* Enough for shares to about one point. */
#define SHORT_WINDOWS 2560
#define WINDOWS_PER_DOUBLING 256
#define TIMED_FIRST_RATE (1.0 / 256)
#define HALVINGS_MAX 32

double sampling_rate(const struct sampling *sampling)
{
	const struct source_request *request = sampling->request;
	uint64_t halvings = sampling->recorded / ACCESSES_PER_HALVING;

	if (request->mode == MODE_FULL)
		return 1;
	if (request->ratio)
		return request->ratio;
	return ldexp(request->mode == MODE_TIMED ? TIMED_FIRST_RATE : 1,
		     halvings < HALVINGS_MAX ? -(int)halvings : -HALVINGS_MAX);
}

uint64_t sampling_draw(struct sampling *sampling, uint64_t bound)
{
	return mix64(mix64(sampling->request->seed) + ++sampling->draws) %
	       bound;
}

static bool samples_by_time(const struct sampler *sampler)
{
	return sampler->sampling->request->mode == MODE_TIMED;
}

void sampler_open(struct sampler *sampler, uint64_t gap, uint32_t length)
{
	if (length > sampler->capacity) {
		sampler->capacity = length;
		sampler->sites =
			xreallocarray(sampler->sites, length, sizeof(uint32_t));
		sampler->addresses = xreallocarray(sampler->addresses, length,
						   sizeof(uint64_t));
	}
	sampler->gap = gap;
	sampler->left = length;
	sampler->window.path_length = 0;
	if (gap)
		sampler->window.continues = false;
}

/* Many windows give better shares, and long ones cost less and see more reuse. */
static uint32_t choose_length(const struct sampling *sampling, double rate)
{
	uint32_t length = SHORT_WINDOW;

	if (sampling->request->window)
		return sampling->request->window;
	if (rate == 1)
		return 2 * LONG_WINDOW;
	if (!sampling->request->ratio)
		return 2 * SHORT_WINDOW;
	for (uint64_t i = SHORT_WINDOWS;
	     i <= sampling->windows && length < LONG_WINDOW;
	     i += WINDOWS_PER_DOUBLING)
		length *= 2;
	return length;
}

static void schedule_window(struct sampler *sampler)
{
	double rate = sampling_rate(sampler->sampling);
	uint32_t length = choose_length(sampler->sampling, rate);
	uint64_t period, place, gap, caught_up;

	period = llround(length / rate);
	place = sampling_draw(sampler->sampling, period - length + 1);
	gap = sampler->rest + place;
	caught_up = gap < sampler->late ? gap : sampler->late;
	sampler->late -= caught_up;
	sampler->rest = period - length - place;
	sampler->window.rate = (double)length / (double)period;
	sampler_open(sampler, gap - caught_up, length);
}

void sampler_init(struct sampler *sampler, struct sampling *sampling,
		  uint32_t space, pid_t pid, pid_t tid)
{
	*sampler = (struct sampler){
		.sampling = sampling,
		.gap = GAP_FOREVER,
		.window = { .space = space,
			    .pid = pid,
			    .tid = tid,
			    .cpu = MST_CPU_UNKNOWN,
			    .unit = MST_UNIT_ACCESSES,
			    .origin = MST_ORIGIN_TIMED },
	};
	if (!samples_by_time(sampler)) {
		sampler->window.origin = MST_ORIGIN_COUNTED;
		if (sampling->request->mode == MODE_SPATIAL)
			sampler->hashed =
				hashed_create(&sampling->subset, sampling->sink,
					      &sampler->window);
		schedule_window(sampler);
	}
}

void sampler_free(struct sampler *sampler)
{
	free(sampler->sites);
	free(sampler->addresses);
	free(sampler->path);
	free(sampler->hashed);
}

void sampler_close(struct sampler *sampler, double weight, enum mst_cause end)
{
	struct mst_window *window = &sampler->window;

	if (window->count) {
		window->site = sampler->sites;
		window->addr = sampler->addresses;
		window->path = sampler->path;
		window->end_ns = sampler->logged_to_ns;
		window->weight = weight;
		window->end = end;
		sink_add_window(sampler->sampling->sink, window);
		sampler->sampling->recorded +=
			MAX(window->count, window->path_length);
		sampler->sampling->windows++;
		window->count = 0;
		window->path_length = 0;
		window->continues = true;
	}
	if (end != MST_CAUSE_NONE || samples_by_time(sampler)) {
		window->continues = false;
		window->path_length = 0;
	}
}

void sampler_cut(struct sampler *sampler, enum mst_cause end)
{
	sampler_close(sampler, sampler->window.count / sampler->window.rate,
		      end);
}

void sampler_window_full(struct sampler *sampler)
{
	if (samples_by_time(sampler)) {
		sampler->gap = GAP_FOREVER;
		return;
	}
	sampler_cut(sampler, MST_CAUSE_NONE);
	schedule_window(sampler);
}

bool sampler_has_path_room(struct sampler *sampler)
{
	if (sampler->window.path_length >= PATH_LIMIT &&
	    !samples_by_time(sampler))
		sampler_cut(sampler, MST_CAUSE_NONE);
	return sampler->window.path_length < PATH_LIMIT;
}

void sampler_reserve_path(struct sampler *sampler, size_t blocks)
{
	size_t needed = sampler->window.path_length + blocks;

	if (needed > sampler->path_capacity)
		sampler->path = xgrow(sampler->path, &sampler->path_capacity,
				      needed, sizeof(*sampler->path));
}

void sampler_skip(struct sampler *sampler, uint64_t count)
{
	sampler->passed += count;
	if (count > sampler->gap) {
		sampler->late += count - sampler->gap;
		count = sampler->gap;
	}
	sampler->gap -= count;
}

void sampler_send(const struct sampler *sampler, struct mst_event event)
{
	event.space = sampler->window.space;
	event.pid = sampler->window.pid;
	event.tid = sampler->window.tid;
	event.time_ns = now_ns();
	sink_add_event(sampler->sampling->sink, &event);
}

void sampler_flush(struct sampler *sampler)
{
	struct mst_event event = {
		.type = MST_EVENT_TOTALS,
		.totals = { sampler->passed, MST_ORIGIN_COUNTED },
	};

	if (sampler->window.rate == 1)
		sampler_cut(sampler, MST_CAUSE_NONE);
	if (sampler->hashed)
		hashed_flush(sampler->hashed);
	sampler_send(sampler, event);
	sampler->passed = 0;
}
