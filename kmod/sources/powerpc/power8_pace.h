/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the sampler's period. That counts marked instructions, an unknown and
 * changing share of all, so it is steered by what the plain counters see.
 */
#ifndef MEMSAMP_POWER8_PACE_H
#define MEMSAMP_POWER8_PACE_H

#include "session.h"

/* Sums over the recent past. All zero to begin with. */
struct power8_pace {
	u64 marked;
	u64 accesses;
	u32 samples;
	u32 points; /* the samples that were of use */

	u32 least_period; /* which limits the rate of interrupts */
	u64 reviewed_ns;
};

/* A sample has come, @period marked events after the last. */
void power8_pace_sample(struct power8_pace *pace, u32 period, bool is_point);
u32 power8_pace_draw(const struct power8_pace *pace, struct memsamp_cpu *cpu);

#endif
