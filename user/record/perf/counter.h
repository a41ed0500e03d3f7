/* SPDX-License-Identifier: GPL-2.0 */
/* Counts all that a request's target does of what a source only samples. */
#ifndef PERF_COUNTER_H
#define PERF_COUNTER_H

#include "record/source.h"

struct counter;

/*
 * Counts user-mode loads and stores, or page faults, as the request has it.
 * NULL, which the calls below accept, if nothing here can: there is no such PMU
 * event or no right to it, or the request has a --function or a filtered event.
 */
struct counter *counter_open(const struct source_request *request,
			     struct sink *sink);
/*
 * Call it often: at most once a second, it hands the sink what is new. Accesses
 * become MST_EVENT_TOTALS from MST_ORIGIN_PMU; if the PMU was shared out in
 * turns, they are scaled and MST_ORIGIN_TIMED.
 */
void counter_update(struct counter *counter);
/* Hands over the rest. */
void counter_close(struct counter *counter);

#endif
