// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/claims.h"
#include "util/alloc.h"

#define MASK_BITS 64
#define MASK_SHIFT 6
#define NR_MEMOS 4096
/* More than any instruction touches. */
#define ACCESS_SIZE_MAX 16384

/* A sample that waits for a second thread, followed by its columns. */
struct held {
	struct held *next;
	struct mst_window window;
	struct sample sample;
	uint64_t columns[];
};

struct backlog {
	uint32_t thread;
	bool is_over; /* a second thread has come */
	struct held *oldest;
	struct held **end;
	uint64_t count; /* of accesses */
};

unsigned int claims_grain(const struct claims *claims)
{
	unsigned int shift = claims->fields.context->options->block_shift;

	return shift > MASK_SHIFT ? shift - MASK_SHIFT : 0;
}

static bool claim_is_for(const struct claim *claim, uint64_t line,
			 const struct sample *sample, uint32_t i)
{
	return claim->line == line && claim->site == sample->site[i] &&
	       claim->thread == sample->thread &&
	       claim->object == sample->object[i];
}

/* Returns 1 + its index. */
static uint32_t find_claim(struct claims *claims, uint64_t line,
			   const struct sample *sample, uint32_t i)
{
	uint64_t key =
		mix64((uint64_t)sample->thread << 32 | sample->site[i]) + line;
	uint64_t found;

	while ((found = map_get(&claims->ids, key))) {
		if (claim_is_for(&claims->all[found - 1], line, sample, i))
			return found;
		key = mix64(key) + sample->object[i];
	}
	claims->all = xgrow(claims->all, &claims->capacity, claims->count + 1,
			    sizeof(*claims->all));
	claims->all[claims->count] = (struct claim){
		.line = line,
		.first_ns = UINT64_MAX,
		.thread = sample->thread,
		.site = sample->site[i],
		.object = sample->object[i],
		.field = fields_find(&claims->fields, sample, i),
	};
	map_put(&claims->ids, key, ++claims->count);
	return claims->count;
}

static void claim_bytes(struct claims *claims, const struct sample *sample,
			uint32_t i, uint64_t line, uint64_t bytes)
{
	uint32_t *last = &claims->last_of_site[sample->site[i] % NR_MEMOS];
	struct claim *claim;

	if (!*last || !claim_is_for(&claims->all[*last - 1], line, sample, i))
		*last = find_claim(claims, line, sample, i);
	claim = &claims->all[*last - 1];
	claim->bytes |= bytes;
	claim->weight += sample->weight;
	claim->seen++;
	claim->first_ns = MIN(claim->first_ns, sample->window->start_ns);
	claim->last_ns = MAX(claim->last_ns, sample->window->end_ns);
}

static void claim_sample(struct claims *claims, const struct sample *sample)
{
	const struct context *context = claims->fields.context;
	unsigned int shift = context->options->block_shift;
	unsigned int grain = claims_grain(claims);
	uint64_t in_line = (UINT64_C(1) << shift) - 1;

	if (!claims->last_of_site)
		claims->last_of_site = xcalloc(NR_MEMOS, sizeof(uint32_t));
	for (uint32_t i = 0; i < sample->count; i++) {
		uint32_t size = access_size(
			sample, i,
			mst_get_site(context->trace, sample->site[i]));
		uint64_t left = size ? MIN(size, ACCESS_SIZE_MAX) : 1;
		uint64_t address = sample->addr[i];

		claims->lacks_sizes |= !size;
		do {
			uint64_t first = address & in_line;
			uint64_t last = MIN(first + left - 1, in_line);

			claim_bytes(claims, sample, i, address >> shift,
				    UINT64_MAX << (first >> grain) &
					    UINT64_MAX >> (MASK_BITS - 1 -
							   (last >> grain)));
			address += last - first + 1;
			left -= last - first + 1;
		} while (left);
	}
}

static const void *copy_column(char **room, const void *column, size_t size)
{
	if (!column)
		return NULL;
	*room += size;
	return memcpy(*room - size, column, size);
}

static void drop_oldest(struct backlog *backlog)
{
	struct held *held = backlog->oldest;

	backlog->oldest = held->next;
	backlog->count -= held->sample.count;
	free(held);
}

static void hold(struct backlog *backlog, const struct sample *sample)
{
	size_t narrow = sample->count * sizeof(uint32_t);
	size_t wide = sample->count * sizeof(uint64_t);
	struct held *held =
		xreallocarray(NULL, 1, sizeof(*held) + wide + 3 * narrow);
	char *room = (char *)held->columns;

	held->next = NULL;
	held->window = *sample->window;
	held->sample = (struct sample){ .window = &held->window,
					.count = sample->count,
					.weight = sample->weight,
					.thread = sample->thread };
	held->sample.addr = copy_column(&room, sample->addr, wide);
	held->sample.site = copy_column(&room, sample->site, narrow);
	held->sample.object = copy_column(&room, sample->object, narrow);
	held->sample.size = copy_column(&room, sample->size, narrow);
	*backlog->end = held;
	backlog->end = &held->next;
	backlog->count += sample->count;
	while (backlog->oldest != held &&
	       backlog->count - backlog->oldest->sample.count >= CLAIMS_BACKLOG)
		drop_oldest(backlog);
}

static struct backlog *backlog_of(struct claims *claims,
				  const struct sample *sample)
{
	struct backlog *backlog =
		(struct backlog *)map_get(&claims->backlogs, sample->space);

	if (!backlog) {
		backlog = xcalloc(1, sizeof(*backlog));
		backlog->thread = sample->thread;
		backlog->end = &backlog->oldest;
		map_put(&claims->backlogs, sample->space, (uintptr_t)backlog);
	}
	return backlog;
}

void claims_add(struct claims *claims, const struct sample *sample)
{
	struct backlog *backlog = backlog_of(claims, sample);

	claims->threads = xgrow(claims->threads, &claims->thread_capacity,
				sample->thread + 1, sizeof(*claims->threads));
	claims->threads[sample->thread] =
		(struct claimant){ sample->space, sample->window->pid,
				   sample->window->tid };
	if (!backlog->is_over && sample->thread == backlog->thread) {
		hold(backlog, sample);
		return;
	}
	backlog->is_over = claims->has_threads = true;
	for (; backlog->oldest; drop_oldest(backlog))
		claim_sample(claims, &backlog->oldest->sample);
	claim_sample(claims, sample);
}

void claims_free(struct claims *claims)
{
	for (size_t i = 0; i < claims->backlogs.capacity; i++) {
		struct backlog *backlog =
			(struct backlog *)claims->backlogs.entries[i].value;

		while (backlog && backlog->oldest)
			drop_oldest(backlog);
	}
	map_free_values(&claims->backlogs);
	map_clear(&claims->ids);
	fields_free(&claims->fields);
	free(claims->all);
	free(claims->threads);
	free(claims->last_of_site);
}
