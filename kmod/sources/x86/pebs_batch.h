/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers a CPU's points and counts, until the ring takes them. */
#ifndef MEMSAMP_X86_PEBS_BATCH_H
#define MEMSAMP_X86_PEBS_BATCH_H

#include "pebs_buffer.h"
#include "source.h"

#define PEBS_MAX_POINTS(batch) (PEBS_MAX_SAMPLERS * ((batch) + PEBS_SLACK))

struct pebs_batch {
	u64 start_ns;
	u64 weight; /* with that of the points that were held back */
	unsigned int nr_points;
	struct memsamp_pebs_batch head;
	struct memsamp_pebs_point points[PEBS_MAX_POINTS(PEBS_MAX_BATCH)];
};

int pebs_batch_check_ring(const struct memsamp_session *session,
			  const char **why);

/* @sample stands for @weight events. @flags are for its point. */
void pebs_batch_add(struct pebs_batch *batch, struct memsamp_cpu *cpu,
		    const struct pebs_sample *sample, u16 flags, u64 weight);
/* Writes a record, or holds the points back. Only END_FULL ends no turn. */
void pebs_batch_publish(struct pebs_batch *batch, struct memsamp_cpu *cpu,
			enum memsamp_end end);
/* Between turns: writes the counts that are left, into room kept for them. */
void pebs_batch_flush(struct pebs_batch *batch, struct memsamp_cpu *cpu);

#endif
