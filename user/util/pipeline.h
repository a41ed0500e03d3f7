/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes batches through steps, on a crew. A batch lies in one of a few slots,
 * which bounds the memory and how far one step can run ahead of another.
 */
#ifndef UTIL_PIPELINE_H
#define UTIL_PIPELINE_H

#include "util/crew.h"

#define STEPS_MAX 64

struct step {
	void (*run)(void *state, size_t slot);
	void *state;
	uint64_t after; /* a bit for each step that must have had the batch */
	bool is_serial; /* it takes one batch at a time, in their order */
	uint64_t cpu_ns; /* what it has taken */
};

/* @steps must last as long as the pipeline. */
struct pipeline *pipeline_new(struct crew *crew, struct step *steps,
			      size_t nr_steps, size_t nr_slots);
/* Until every step is done with the last batch that was sent from @slot. */
void pipeline_wait(struct pipeline *pipeline, size_t slot);
/* Returns the slot for the next batch, once every step is done with it. */
size_t pipeline_claim(struct pipeline *pipeline);
/* Sends that batch on its way. */
void pipeline_send(struct pipeline *pipeline);
/* Waits for all that were sent, and frees @pipeline. */
void pipeline_finish(struct pipeline *pipeline);

#endif
