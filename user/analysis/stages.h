/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The views, and the work that they share, as stages. Each stage takes every
 * item in order and has a context of its own, so it gives the same result
 * whichever thread runs it and however far the others have come.
 */
#ifndef ANALYSIS_STAGES_H
#define ANALYSIS_STAGES_H

#include "analysis/batch.h"
#include "analysis/view.h"
#include "util/pipeline.h"

/* The CPU time of each stage, where a crew has run them. */
struct costs {
	struct stage_cost {
		const char *name;
		uint64_t cpu_ns;
		bool is_serial;
	} stages[STEPS_MAX];
	size_t count;
};

/* Begins @views and what they need. @context must last until stages_free(). */
struct stages *stages_new(struct context *context, view_set views,
			  unsigned int needs);
/*
 * Comes before each item. @record is where that will be from. Returns where its
 * column of objects can lie.
 */
struct pile *stages_make_room(struct stages *stages,
			      const struct mst_record *record);
/* @item needs no scene. What it points to may change after the call. */
void stages_feed(struct stages *stages, struct item *item);
/* Waits for all items to be taken, and gives the context its sites. */
void stages_drain(struct stages *stages);
/* After that, lets each view see the whole context as it is now. */
void stages_share_context(struct stages *stages);
/* Of all_views[@view], or NULL if it does not run. */
void *stages_state(const struct stages *stages, size_t view);
/* The views must have finished. */
void stages_free(struct stages *stages);

#endif
