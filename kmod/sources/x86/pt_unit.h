/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers of Intel PT. They are borrowed for one window at a time: perf
 * remembers what it last wrote to them, and would trace into our tables.
 *
 * All of this is about the calling CPU, which has interrupts off.
 */
#ifndef MEMSAMP_PT_UNIT_H
#define MEMSAMP_PT_UNIT_H

#include "guard.h"
#include "pt_topa.h"

#define PT_MAX_FILTERS 4

struct pt_filter {
	u64 first;
	u64 last;
};

struct pt_unit {
	unsigned int max_filters;
	unsigned int nr_filters;
	u64 control; /* ours, without TraceEn */

	u64 saved_control;
	u64 saved_status;
	struct topa_pointer saved_pointer;
	struct pt_filter saved_filters[PT_MAX_FILTERS];
};

/* Refuses a CPU that cannot trace ptwrite, or is tracing for somebody else. */
int pt_unit_init(struct pt_unit *unit, const char **why);

/* Returns false, and leaves all as it was, if the unit cannot be had now. */
bool pt_unit_begin(struct pt_unit *unit, struct topa *topa,
		   const struct topa_span *span, struct memsamp_ranges guards);
/* Sets @size to the bytes in @span. False if packets are missing after them. */
bool pt_unit_end(struct pt_unit *unit, struct topa *topa,
		 const struct topa_span *span, u32 *size);

#endif
