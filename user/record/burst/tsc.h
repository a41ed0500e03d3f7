/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime has no clock but the time-stamp counter. */
#ifndef BURST_TSC_H
#define BURST_TSC_H

#include "record/burst/burst.h"
#include "util/clock.h"

static inline uint64_t tsc_now(void)
{
	return __builtin_ia32_rdtsc();
}

/* Measured over the whole recording so far. */
static inline double tsc_tick_ns(const struct burst *burst)
{
	return (double)(now_ns() - burst->first_ns) /
	       (double)(tsc_now() - burst->first_tsc);
}

/* A value that cannot be right gives the present. */
static inline uint64_t tsc_to_ns(const struct burst *burst, uint64_t tsc)
{
	uint64_t ticks = tsc - burst->first_tsc;

	if (ticks > tsc_now() - burst->first_tsc)
		return now_ns();
	return burst->first_ns + (uint64_t)((double)ticks * tsc_tick_ns(burst));
}

#endif
