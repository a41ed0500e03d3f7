// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/metrics/slots.h"
#include "util/alloc.h"

void slots_init(struct slots *slots, const struct context *context)
{
	slots->context = context;
	slots->earliest = UINT64_MAX;
	slots->presence = presence_new(context);
}

static unsigned int slot_at(const struct slots *slots, uint64_t time)
{
	return (time >> slots->shift) % NR_SLOTS;
}

/* Moves every period to where its time now belongs. */
static void regroup(struct slots *slots)
{
	struct period *old = xcalloc(NR_SLOTS, sizeof(*old));
	uint8_t to[NR_SLOTS];

	memcpy(old, slots->ring, sizeof(slots->ring));
	memset(slots->ring, 0, sizeof(slots->ring));
	for (int i = 0; i < NR_SLOTS; i++) {
		struct period *home;

		to[i] = slot_at(slots, old[i].first);
		home = &slots->ring[to[i]];
		if (!home->nr_windows) {
			*home = old[i];
		} else if (old[i].nr_windows) {
			period_merge(home, &old[i]);
			period_clear(&old[i]);
		}
	}
	presence_regroup(slots->presence, to);
	free(old);
}

/* The windows so far all started at time 0. */
static void start_clock(struct slots *slots)
{
	for (int i = 0; i < NR_SLOTS; i++)
		slots->ring[i].first = slots->ring[i].last =
			slots->ring[i].end = 0;
	slots->has_clock = true;
	slots->latest = slots->shift = 0;
	regroup(slots);
}

static void find_times(struct slots *slots, const struct sample *sample)
{
	uint64_t origin = mst_get_info(slots->context->trace)->start_ns;
	const struct mst_window *window = sample->window;

	if (!slots->has_clock && (window->start_ns || window->end_ns))
		start_clock(slots);
	if (slots->has_clock) {
		slots->start = MAX(window->start_ns, origin) - origin;
		slots->end = MAX(window->end_ns, origin) - origin;
	} else {
		slots->start = slots->accesses;
		slots->end = slots->accesses += sample->count;
	}
}

static void make_room(struct slots *slots)
{
	unsigned int shift = slots->shift;

	slots->earliest = MIN(slots->earliest, slots->start);
	slots->latest = MAX(slots->latest, slots->start);
	while ((slots->latest >> shift) - (slots->earliest >> shift) >=
	       NR_SLOTS)
		shift++;
	if (shift == slots->shift)
		return;
	slots->shift = shift;
	regroup(slots);
}

static void update_classes(struct slots *slots, const struct sample *sample)
{
	slots->class_of = xgrow(slots->class_of, &slots->class_capacity,
				slots->context->sites.count, 1);
	for (uint32_t i = 0; i < sample->nr_uses; i++)
		slots->class_of[sample->uses[i].site] = sample->uses[i].class;
}

void slots_add(struct slots *slots, const struct sample *sample)
{
	unsigned int slot;

	find_times(slots, sample);
	make_room(slots);
	slot = slot_at(slots, slots->start);
	period_add(&slots->ring[slot], slots->context, sample, slots->start,
		   slots->end);
	update_classes(slots, sample);
	presence_add(slots->presence, sample, slots->class_of, slot);
}

size_t slots_list(const struct slots *slots,
		  const struct period *periods[NR_SLOTS])
{
	size_t count = 0;

	for (unsigned int i = 0; i < NR_SLOTS; i++) {
		periods[count] =
			&slots->ring[(slot_at(slots, slots->earliest) + i) %
				     NR_SLOTS];
		count += periods[count]->nr_windows > 0;
	}
	return count;
}

void slots_free(struct slots *slots)
{
	for (int i = 0; i < NR_SLOTS; i++)
		period_clear(&slots->ring[i]);
	presence_free(slots->presence);
	free(slots->class_of);
}
