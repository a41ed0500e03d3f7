/* SPDX-License-Identifier: GPL-2.0 */
/* What a core's PEBS can do, and which of its counters does what. */
#ifndef MEMSAMP_X86_PEBS_PLAN_H
#define MEMSAMP_X86_PEBS_PLAN_H

#include <linux/memsamp.h>

#include "perfmon.h"

/* One for loads, and one for stores. */
#define PEBS_MAX_SAMPLERS 2
#define PEBS_FIRST_ADAPTIVE_FORMAT 4

/* The counter that a latency event may need beside it, and its event. */
#define PEBS_AUXILIARY_COUNTER 0
#define PEBS_AUXILIARY_EVENT 0x8203

struct pebs_sampler {
	unsigned int counter;
	u64 event; /* in PERFEVTSEL's form */
	u16 flags; /* of its points */
};

struct pebs_plan {
	unsigned int format;
	u32 events; /* a bit for each enum memsamp_event that the core has */
	u32 least_gap; /* in events, from one record to the next */
	u32 arming; /* events from an overflow to its record */
	bool splits_latency;

	/* For the event that was asked for, if the core has it. */
	unsigned int nr_samplers;
	struct pebs_sampler samplers[PEBS_MAX_SAMPLERS];
	unsigned int tally_counter;
	bool needs_auxiliary;
	u64 enable; /* for PEBS_ENABLE */
};

/* For the calling CPU, which has interrupts off. */
int pebs_make_plan(struct pebs_plan *plan, enum memsamp_event event,
		   const char **why);

#endif
