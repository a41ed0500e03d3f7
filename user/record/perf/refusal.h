/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the kernel's refusal of a perf event into a cause and a remedy. */
#ifndef PERF_REFUSAL_H
#define PERF_REFUSAL_H

#include "record/perf/events.h"

/* @error is an errno, ENOBUFS for a ring that may not be locked. False. */
bool perf_refuse(const struct source_request *request,
		 const struct event_specs *specs, int error,
		 struct source_reason *why);

#endif
