// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/batch.h"
#include "util/alloc.h"

/* Even the quickest stage then takes far longer than waking a thread. */
#define WEIGHT_MAX (1 << 18)
#define ITEMS_MAX 4096

#define KEEP(pile, list, count)                                                \
	((list) = pile_copy(pile, list, (count) * sizeof(*(list))))

bool batch_is_full(const struct batch *batch, const struct parcel *parcel)
{
	return batch->weight >= WEIGHT_MAX || batch->count >= ITEMS_MAX ||
	       (parcel && batch->parcel && parcel != batch->parcel);
}

static const struct mst_window *copy_window(struct pile *pile,
					    const struct mst_window *from)
{
	struct mst_window *window = pile_copy(pile, from, sizeof(*from));

	KEEP(pile, window->site, window->count);
	KEEP(pile, window->addr, window->count);
	KEEP(pile, window->size, window->count);
	KEEP(pile, window->latency, window->count);
	KEEP(pile, window->level, window->count);
	KEEP(pile, window->outcome, window->count);
	KEEP(pile, window->path, window->path_length);
	KEEP(pile, window->stack, window->stack_depth);
	return window;
}

static void keep_columns(struct pile *pile, struct sample *sample)
{
	if (!sample->index) {
		sample_take_columns(sample);
		return;
	}
	KEEP(pile, sample->site, sample->count);
	KEEP(pile, sample->addr, sample->count);
	KEEP(pile, sample->size, sample->count);
	KEEP(pile, sample->latency, sample->count);
	KEEP(pile, sample->level, sample->count);
	KEEP(pile, sample->outcome, sample->count);
	KEEP(pile, sample->index, sample->count);
	KEEP(pile, sample->object, sample->count);
}

static void keep_accesses(struct batch *batch, struct item *item,
			  struct parcel *parcel)
{
	struct sample *sample = &item->sample;
	struct pile *pile = &batch->copies;

	if (!parcel) {
		sample->window = copy_window(pile, sample->window);
	} else if (!batch->parcel) {
		batch->parcel = parcel;
		mst_hold(parcel);
	}
	keep_columns(pile, sample);
	batch->weight += sample->window->count + sample->window->path_length +
			 sample->window->stack_depth;
	if (item->type == ITEM_HASHED) {
		struct mst_hashed hashed = *item->hashed;

		hashed.accesses = sample->window;
		item->hashed = pile_copy(pile, &hashed, sizeof(hashed));
	}
}

static void keep_event(struct batch *batch, struct item *item)
{
	struct mst_event event = *item->event;

	if (event.type == MST_EVENT_MAPPING) {
		size_t size = strlen(event.mapping.path) + 1;

		KEEP(&batch->copies, event.mapping.path, size);
		batch->weight += size;
	}
	item->event = pile_copy(&batch->copies, &event, sizeof(event));
}

void batch_add(struct batch *batch, const struct item *item,
	       struct parcel *parcel)
{
	struct item *kept;

	batch->items = xgrow(batch->items, &batch->capacity, batch->count + 1,
			     sizeof(*kept));
	kept = &batch->items[batch->count++];
	*kept = *item;
	if (batch->count > 1 && kept[-1].scene->number == kept->scene->number)
		kept->scene = kept[-1].scene;
	else
		KEEP(&batch->copies, kept->scene, 1);
	if (kept->type == ITEM_EVENT)
		keep_event(batch, kept);
	else if (kept->type == ITEM_PLACEMENT)
		KEEP(&batch->copies, kept->placement, 1);
	else
		keep_accesses(batch, kept, parcel);
}

void batch_empty(struct batch *batch)
{
	if (batch->parcel)
		mst_release(batch->parcel);
	batch->parcel = NULL;
	batch->count = batch->weight = 0;
	pile_empty(&batch->copies);
	pile_empty(&batch->uses);
	pile_empty(&batch->distances);
}

void batch_free(struct batch *batch)
{
	batch_empty(batch);
	pile_free(&batch->copies);
	pile_free(&batch->uses);
	pile_free(&batch->distances);
	free(batch->items);
}
