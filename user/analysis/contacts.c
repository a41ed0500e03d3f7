// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/contacts.h"
#include "util/alloc.h"

#define NR_MEMOS 8192
/* Keeps the objects of one site, and neighbouring sites, in separate memos. */
#define OBJECT_SPREAD 1021

/* Where most accesses end: one comparison and one count. */
struct counter {
	uint64_t key; /* 0 unless it counts in this sample */
	uint32_t count;
};

struct contact_memo {
	uint64_t key; /* 0 while it is empty */
	uint32_t contact;
	/* In a layout, the field holds at whole elements from this address. */
	bool by_address;
	uint64_t address;
	uint64_t element_size;
};

struct contact_cache {
	struct counter counters[NR_MEMOS];
	struct contact_memo memos[NR_MEMOS];
	uint32_t counting[NR_MEMOS]; /* the counters that are in use */
	uint32_t nr_counting;
};

struct contacts *contacts_new(const struct context *context)
{
	struct contacts *contacts = xcalloc(1, sizeof(*contacts));

	contacts->context = contacts->fields.context = context;
	contacts->cache = xcalloc(1, sizeof(*contacts->cache));
	contacts->recent = xcalloc(MST_WINDOW_MAX, sizeof(*contacts->recent));
	return contacts;
}

static uint32_t find_contact(struct contacts *contacts, uint64_t memo_key,
			     struct contact contact)
{
	uint64_t key = mix64(memo_key) + contact.field;
	uint64_t found = map_get(&contacts->ids, key);
	const struct mst_site *site;

	if (found)
		return found - 1;
	site = mst_get_site(contacts->context->trace, contact.site);
	contact.size = site->size;
	contact.kind = site->kind;
	contacts->all = xgrow(contacts->all, &contacts->capacity,
			      contacts->count + 1, sizeof(contact));
	contacts->all[contacts->count] = contact;
	map_put(&contacts->ids, key, ++contacts->count);
	return contacts->count - 1;
}

static void remember(struct contacts *contacts, struct contact_memo *memo,
		     const struct sample *sample, uint32_t i)
{
	struct contact contact = { .site = sample->site[i],
				   .object = sample->object[i] };
	const struct mst_field *layout = placements_fields(
		&contacts->context->placements, contact.object);

	contact.field = fields_find(&contacts->fields, sample, i);
	memo->contact = find_contact(contacts, memo->key, contact);
	memo->by_address = layout;
	memo->address = sample->addr[i];
	memo->element_size = layout ? layout->element_size : 0;
}

static bool keeps_field(struct contact_memo *memo, const struct sample *sample,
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

static void begin_sample(struct contacts *contacts)
{
	for (uint32_t i = 0; i < contacts->nr_recent; i++) {
		contacts->all[contacts->recent[i]].count = 0;
		contacts->all[contacts->recent[i]].bytes = 0;
	}
	contacts->nr_recent = 0;
}

static void empty_counter(struct contacts *contacts, uint32_t slot)
{
	struct counter *counter = &contacts->cache->counters[slot];

	contacts->all[contacts->cache->memos[slot].contact].count +=
		counter->count;
	*counter = (struct counter){ 0 };
}

static void empty_counters(struct contacts *contacts)
{
	struct contact_cache *cache = contacts->cache;

	for (uint32_t i = 0; i < cache->nr_counting; i++)
		empty_counter(contacts, cache->counting[i]);
	cache->nr_counting = 0;
}

static void add_access(struct contacts *contacts, const struct sample *sample,
		       uint32_t i, uint32_t slot, uint64_t key)
{
	struct contact_cache *cache = contacts->cache;
	struct contact_memo *memo = &cache->memos[slot];
	struct contact *contact;

	if (memo->key != key ||
	    (memo->by_address && !keeps_field(memo, sample, i))) {
		if (cache->counters[slot].key)
			empty_counter(contacts, slot);
		memo->key = key;
		remember(contacts, memo, sample, i);
	}
	contact = &contacts->all[memo->contact];
	if (!contact->count++)
		contacts->recent[contacts->nr_recent++] = memo->contact;
	if (sample->size)
		contact->bytes += sample->size[i];
	if (sample->size || memo->by_address)
		return;
	if (cache->nr_counting == NR_MEMOS)
		empty_counters(contacts);
	cache->counting[cache->nr_counting++] = slot;
	cache->counters[slot].key = key;
}

void contacts_add(struct contacts *contacts, const struct sample *sample)
{
	const uint32_t *site = sample->site, *object = sample->object;
	uint32_t count = sample->count;
	struct counter *counters;

	begin_sample(contacts);
	counters = contacts->cache->counters;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t key = ~((uint64_t)object[i] << 32 | site[i]);
		uint32_t slot =
			(site[i] + object[i] * OBJECT_SPREAD) % NR_MEMOS;

		if (counters[slot].key == key)
			counters[slot].count++;
		else
			add_access(contacts, sample, i, slot, key);
	}
	empty_counters(contacts);
	for (uint32_t i = 0; i < contacts->nr_recent; i++) {
		struct contact *contact = &contacts->all[contacts->recent[i]];

		contact->weight += contact->count * sample->weight;
		if (!sample->size)
			contact->bytes =
				(uint64_t)contact->count * contact->size;
	}
}

void contacts_free(struct contacts *contacts)
{
	if (!contacts)
		return;
	fields_free(&contacts->fields);
	free(contacts->all);
	free(contacts->recent);
	free(contacts->cache);
	map_clear(&contacts->ids);
	free(contacts);
}
