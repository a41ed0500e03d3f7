/* SPDX-License-Identifier: GPL-2.0 */
/* What the stages of an analysis take, and runs of that which outlast records. */
#ifndef ANALYSIS_BATCH_H
#define ANALYSIS_BATCH_H

#include "analysis/placements.h"
#include "analysis/predict/machine.h"
#include "analysis/sample.h"
#include "trace/threads.h"
#include "util/pile.h"

/* What a view may ask of its context while it is fed. It seldom changes. */
struct scene {
	struct mst_snapshot snapshot;
	struct machine machine;
	enum mst_unit unit;
	uint64_t number; /* rises with each change */
};

enum item_type {
	ITEM_WINDOW,
	ITEM_HASHED,
	ITEM_EVENT,
	ITEM_PLACEMENT,
};

struct item {
	enum item_type type;
	const struct scene *scene;
	struct sample sample; /* of an event, only the space */
	size_t nr_sites; /* that have been counted, from the sites' stage on */
	union {
		const struct mst_hashed *hashed;
		const struct mst_event *event;
		const struct placement *placement;
	};
};

/* All zero is empty. */
struct batch {
	struct item *items;
	size_t count;
	size_t capacity;
	size_t weight; /* accesses and steps of paths */
	struct parcel *parcel; /* that is held for its windows, or NULL */

	/* A pile for each thread that may be writing. */
	struct pile copies;
	struct pile uses;
	struct pile distances;
	struct piece *pieces;
};

/* Whether a record of @parcel, which may be NULL, should go to the next batch. */
bool batch_is_full(const struct batch *batch, const struct parcel *parcel);
/*
 * Copies what @item points to, but for what lies in @parcel and the column of
 * objects, which must be in the batch's copies unless accesses were dropped.
 */
void batch_add(struct batch *batch, const struct item *item,
	       struct parcel *parcel);
void batch_empty(struct batch *batch);
void batch_free(struct batch *batch);

#endif
