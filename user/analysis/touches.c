// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/touches.h"
#include "util/alloc.h"

#define NR_MEMOS 8192
/* Keeps the objects of one site, and neighbouring sites, in separate memos. */
#define OBJECT_SPREAD 1021

struct touch_memo {
	uint64_t key; /* 0 while it is empty */
	uint32_t touch;
	/* In a layout, the field holds for one address and the next element. */
	bool by_address;
	uint64_t address;
	uint64_t element_size;
};

static uint32_t find_touch(struct touches *touches, uint64_t memo_key,
			   struct touch touch)
{
	uint64_t key = mix64(memo_key) + touch.field;
	uint64_t found = map_get(&touches->ids, key);
	const struct mst_site *site;

	if (found)
		return found - 1;
	site = mst_get_site(touches->context->trace, touch.site);
	touch.size = site->size;
	touch.kind = site->kind;
	touches->all = xgrow(touches->all, &touches->capacity,
			     touches->count + 1, sizeof(touch));
	touches->all[touches->count] = touch;
	map_put(&touches->ids, key, ++touches->count);
	return touches->count - 1;
}

static void remember(struct touches *touches, struct touch_memo *memo,
		     const struct sample *sample, uint32_t i)
{
	struct touch touch = { .site = sample->site[i],
			       .object = sample->object[i] };
	const struct object *object =
		objects_get(touches->context->objects, touch.object);

	if (touches->fields)
		touch.field = fields_find(touches->fields, sample, i);
	memo->touch = find_touch(touches, memo->key, touch);
	memo->by_address = touches->fields && object->nr_fields;
	memo->address = sample->addr[i];
	memo->element_size =
		memo->by_address ? object->fields->element_size : 0;
}

static bool keeps_field(struct touch_memo *memo, const struct sample *sample,
			uint32_t i)
{
	uint64_t step = sample->addr[i] - memo->address;

	memo->address = sample->addr[i];
	if (sample->size)
		return false;
	if (!step || step == memo->element_size)
		return true;
	step = (int64_t)step < 0 ? -step : step;
	return memo->element_size && step % memo->element_size == 0;
}

static void begin_sample(struct touches *touches)
{
	if (!touches->memos) {
		touches->memos = xcalloc(NR_MEMOS, sizeof(*touches->memos));
		touches->recent =
			xcalloc(MST_WINDOW_MAX, sizeof(*touches->recent));
	}
	for (uint32_t i = 0; i < touches->nr_recent; i++) {
		touches->all[touches->recent[i]].count = 0;
		touches->all[touches->recent[i]].bytes = 0;
	}
}

void touches_add(struct touches *touches, const struct sample *sample)
{
	const uint32_t *site = sample->site, *object = sample->object;
	const uint32_t *size = sample->size;
	uint32_t count = sample->count, nr_recent = 0;

	begin_sample(touches);
	for (uint32_t i = 0; i < count; i++) {
		uint64_t key = ~((uint64_t)object[i] << 32 | site[i]);
		struct touch_memo *memo =
			&touches->memos[(site[i] + object[i] * OBJECT_SPREAD) %
					NR_MEMOS];
		struct touch *touch;

		if (memo->key != key ||
		    (memo->by_address && !keeps_field(memo, sample, i))) {
			memo->key = key;
			remember(touches, memo, sample, i);
		}
		touch = &touches->all[memo->touch];
		if (!touch->count++)
			touches->recent[nr_recent++] = memo->touch;
		if (size)
			touch->bytes += size[i];
	}
	touches->nr_recent = nr_recent;
	for (uint32_t i = 0; i < nr_recent; i++) {
		struct touch *touch = &touches->all[touches->recent[i]];

		touch->weight += touch->count * sample->weight;
		if (!size)
			touch->bytes = (uint64_t)touch->count * touch->size;
	}
}

void touches_free(struct touches *touches)
{
	free(touches->all);
	free(touches->recent);
	free(touches->memos);
	map_clear(&touches->ids);
}
