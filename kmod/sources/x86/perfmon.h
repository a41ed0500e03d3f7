/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Intel's general counters: taking them from perf, leaving them as they were,
 * and a tally of user-mode loads and stores on two of them.
 */
#ifndef MEMSAMP_X86_PERFMON_H
#define MEMSAMP_X86_PERFMON_H

#include <linux/memsamp_pebs.h>

/* Every known core has these, and counts memory events on them. */
#define PERFMON_COUNTERS 4

#define PERFMON_ALL_LOADS 0x81d0
#define PERFMON_ALL_STORES 0x82d0

struct perfmon_id {
	enum memsamp_intel_core core;
	unsigned int version;
	u64 counter_mask;
	u64 capabilities;
};

struct perfmon_tally {
	u64 loads;
	u64 stores;
};

/* One CPU's counters. */
struct perfmon {
	struct perfmon_id id;
	unsigned int tally_counter; /* for loads; the next is for stores */
	struct perfmon_tally taken;
	u64 in_use; /* a bit for each counter that is programmed */

	u64 saved_control;
	u64 saved_selects[PERFMON_COUNTERS];
	u64 saved_counts[PERFMON_COUNTERS];
};

/* For all CPUs. These may sleep. */
int perfmon_reserve(const char **why);
void perfmon_release(void);

/* The rest is about the calling CPU, which has interrupts off. */

int perfmon_identify(struct perfmon_id *id, const char **why);

/*
 * With the counters reserved: saves them, and sets up a paused tally on
 * @tally_counter and the next. perfmon_stop() restores them.
 */
int perfmon_start(struct perfmon *perfmon, unsigned int tally_counter,
		  const char **why);
void perfmon_stop(struct perfmon *perfmon);

/* While paused: has @counter count @event, which is in PERFEVTSEL's form. */
void perfmon_program(struct perfmon *perfmon, unsigned int counter, u64 event);
u64 perfmon_read(unsigned int counter);
void perfmon_write(const struct perfmon *perfmon, unsigned int counter,
		   u64 value);

void perfmon_resume(const struct perfmon *perfmon);
void perfmon_pause(const struct perfmon *perfmon);

/*
 * What was counted since the last call, paused or not. Discard one result as a
 * turn begins: perf's NMI handler can start the counters behind our back.
 */
struct perfmon_tally perfmon_take(struct perfmon *perfmon);

#endif
