// SPDX-License-Identifier: GPL-2.0
/* The head of a ring's record, in the terms of the sample model. */
#include "record/module/driver.h"
#include "util/alloc.h"

struct mst_window module_window_of(const struct module_record *record)
{
	static const enum mst_cause causes[] = {
		[MEMSAMP_END_SWITCH] = MST_CAUSE_SWITCH,
		[MEMSAMP_END_EXIT] = MST_CAUSE_EXIT,
		[MEMSAMP_END_CHANGE] = MST_CAUSE_STOP,
		[MEMSAMP_END_SIGNAL] = MST_CAUSE_SIGNAL,
		[MEMSAMP_END_SYSCALL] = MST_CAUSE_SYSCALL,
		[MEMSAMP_END_INSTRUCTION] = MST_CAUSE_INSTRUCTION,
		[MEMSAMP_END_GUARD] = MST_CAUSE_GUARD,
		[MEMSAMP_END_DEBUGGER] = MST_CAUSE_DEBUGGER,
		[MEMSAMP_END_32BIT] = MST_CAUSE_32BIT,
		[MEMSAMP_END_LOST] = MST_CAUSE_LOST,
	};
	static const enum mst_unit units[] = {
		[MEMSAMP_UNIT_ACCESSES] = MST_UNIT_ACCESSES,
		[MEMSAMP_UNIT_NANOSECONDS] = MST_UNIT_NANOSECONDS,
		[MEMSAMP_UNIT_EVENTS] = MST_UNIT_EVENTS,
	};
	const struct memsamp_record *head = record->head;
	bool is_timed = head->unit == MEMSAMP_UNIT_NANOSECONDS;
	struct mst_window window = {
		.pid = head->pid,
		.tid = head->tid,
		.cpu = record->cpu,
		.start_ns = head->start_ns,
		.end_ns = head->end_ns,
		.weight = (double)head->weight,
		.period_ns = is_timed ? head->weight : 0,
	};

	if (head->end < ARRAY_SIZE(causes))
		window.end = causes[head->end];
	if (head->unit < ARRAY_SIZE(units))
		window.unit = units[head->unit];
	if (window.unit != MST_UNIT_UNKNOWN)
		window.origin = is_timed ? MST_ORIGIN_TIMED : MST_ORIGIN_PMU;
	return window;
}
