// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/touches.h"
#include "util/alloc.h"

#define NR_MEMOS 8192
/* Keeps the objects of one site, and neighbouring sites, in separate memos. */
#define OBJECT_SPREAD 1021

/* Where most accesses end: one comparison and one count. */
struct counter {
	uint64_t key; /* 0 unless it counts in this sample */
	uint32_t count;
};

struct touch_memo {
	uint64_t key; /* 0 while it is empty */
	uint32_t touch;
	/* In a layout, the field holds at whole elements from this address. */
	bool by_address;
	uint64_t address;
	uint64_t element_size;
};

struct touch_cache {
	struct counter counters[NR_MEMOS];
	struct touch_memo memos[NR_MEMOS];
	uint32_t counting[NR_MEMOS]; /* the counters that are in use */
	uint32_t nr_counting;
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
	if (!touches->cache) {
		touches->cache = xcalloc(1, sizeof(*touches->cache));
		touches->recent =
			xcalloc(MST_WINDOW_MAX, sizeof(*touches->recent));
	}
	for (uint32_t i = 0; i < touches->nr_recent; i++) {
		touches->all[touches->recent[i]].count = 0;
		touches->all[touches->recent[i]].bytes = 0;
	}
	touches->nr_recent = 0;
}

static void empty_counter(struct touches *touches, uint32_t slot)
{
	struct counter *counter = &touches->cache->counters[slot];

	touches->all[touches->cache->memos[slot].touch].count += counter->count;
	*counter = (struct counter){ 0 };
}

static void empty_counters(struct touches *touches)
{
	struct touch_cache *cache = touches->cache;

	for (uint32_t i = 0; i < cache->nr_counting; i++)
		empty_counter(touches, cache->counting[i]);
	cache->nr_counting = 0;
}

static void add_access(struct touches *touches, const struct sample *sample,
		       uint32_t i, uint32_t slot, uint64_t key)
{
	struct touch_cache *cache = touches->cache;
	struct touch_memo *memo = &cache->memos[slot];
	struct touch *touch;

	if (memo->key != key ||
	    (memo->by_address && !keeps_field(memo, sample, i))) {
		if (cache->counters[slot].key)
			empty_counter(touches, slot);
		memo->key = key;
		remember(touches, memo, sample, i);
	}
	touch = &touches->all[memo->touch];
	if (!touch->count++)
		touches->recent[touches->nr_recent++] = memo->touch;
	if (sample->size)
		touch->bytes += sample->size[i];
	if (sample->size || memo->by_address)
		return;
	if (cache->nr_counting == NR_MEMOS)
		empty_counters(touches);
	cache->counting[cache->nr_counting++] = slot;
	cache->counters[slot].key = key;
}

void touches_add(struct touches *touches, const struct sample *sample)
{
	const uint32_t *site = sample->site, *object = sample->object;
	uint32_t count = sample->count;
	struct counter *counters;

	begin_sample(touches);
	counters = touches->cache->counters;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t key = ~((uint64_t)object[i] << 32 | site[i]);
		uint32_t slot =
			(site[i] + object[i] * OBJECT_SPREAD) % NR_MEMOS;

		if (counters[slot].key == key)
			counters[slot].count++;
		else
			add_access(touches, sample, i, slot, key);
	}
	empty_counters(touches);
	for (uint32_t i = 0; i < touches->nr_recent; i++) {
		struct touch *touch = &touches->all[touches->recent[i]];

		touch->weight += touch->count * sample->weight;
		if (!sample->size)
			touch->bytes = (uint64_t)touch->count * touch->size;
	}
}

void touches_free(struct touches *touches)
{
	free(touches->all);
	free(touches->recent);
	free(touches->cache);
	map_clear(&touches->ids);
}
