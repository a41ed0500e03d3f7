// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "analysis/claims.h"
#include "util/alloc.h"

#define MASK_BITS 64
#define MASK_SHIFT 6
#define FIRST_CAPACITY 1024
#define PREFETCH_DISTANCE 24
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

static size_t home_of(const struct claims *claims, uint64_t line,
		      uint32_t thread, uint32_t site)
{
	return mix64(line + ((uint64_t)site << 40 | (uint64_t)thread << 28)) &
	       (claims->capacity - 1);
}

/* The slot that has a claim like @wanted, or the empty one where it belongs. */
static inline struct claim *slot_of(const struct claims *claims,
				    const struct claim *wanted)
{
	size_t at = home_of(claims, wanted->line, wanted->thread, wanted->site);

	for (;; at = (at + 1) & (claims->capacity - 1)) {
		struct claim *claim = &claims->all[at];

		if (!claim->seen || (claim->line == wanted->line &&
				     claim->site == wanted->site &&
				     claim->thread == wanted->thread &&
				     claim->object == wanted->object))
			return claim;
	}
}

static void unmap_table(const struct claims *claims)
{
	if (claims->all)
		munmap(claims->all, claims->capacity * sizeof(*claims->all));
}

/* Mapped, so that each claim is one cache line, in huge pages if it can be. */
static void grow(struct claims *claims)
{
	struct claims old = *claims;
	size_t bytes;

	claims->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	bytes = claims->capacity * sizeof(*claims->all);
	claims->all = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (claims->all == MAP_FAILED)
		out_of_memory();
	madvise(claims->all, bytes, MADV_HUGEPAGE);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.all[i].seen)
			*slot_of(claims, &old.all[i]) = old.all[i];
	unmap_table(&old);
}

static void claim_bytes(struct claims *claims, const struct sample *sample,
			uint32_t i, uint64_t line, uint64_t bytes)
{
	struct claim wanted = { .line = line,
				.first_ns = UINT64_MAX,
				.thread = sample->thread,
				.site = sample->site[i],
				.object = sample->object[i] };
	struct claim *claim = slot_of(claims, &wanted);

	if (!claim->seen) {
		*claim = wanted;
		claim->field = fields_find(&claims->fields, sample, i);
		claims->count++;
	}
	claim->bytes |= bytes;
	claim->weight += sample->weight;
	claim->seen++;
	claim->first_ns = MIN(claim->first_ns, sample->window->start_ns);
	claim->last_ns = MAX(claim->last_ns, sample->window->end_ns);
	if (claims->count > claims->capacity / 4 * 3)
		grow(claims);
}

static void learn_sizes(struct claims *claims)
{
	const struct mst_site *site;

	while ((site = mst_get_site(claims->fields.context->trace,
				    claims->nr_sites))) {
		claims->sizes =
			xgrow(claims->sizes, &claims->size_capacity,
			      claims->nr_sites + 1, sizeof(*claims->sizes));
		claims->sizes[claims->nr_sites++] = site->size;
	}
}

/* Bits @first to @last. */
static uint64_t bit_range(uint64_t first, uint64_t last)
{
	return UINT64_MAX << first & UINT64_MAX >> (MASK_BITS - 1 - last);
}

static void claim_sample(struct claims *claims, const struct sample *sample)
{
	unsigned int shift = claims->fields.context->options->block_shift;
	unsigned int grain = claims_grain(claims);
	uint64_t in_line = (UINT64_C(1) << shift) - 1;

	if (!claims->capacity)
		grow(claims);
	learn_sizes(claims);
	for (uint32_t i = 0; i < sample->count; i++) {
		uint32_t size = sample->size ? sample->size[i] :
					       claims->sizes[sample->site[i]];
		uint64_t left = size ? MIN(size, ACCESS_SIZE_MAX) : 1;
		uint32_t ahead = MIN(i + PREFETCH_DISTANCE, sample->count - 1);
		uint64_t address = sample->addr[i];

		__builtin_prefetch(&claims->all[home_of(
			claims, sample->addr[ahead] >> shift, sample->thread,
			sample->site[ahead])]);
		claims->lacks_sizes |= !size;
		do {
			uint64_t first = address & in_line;
			uint64_t last = MIN(first + left - 1, in_line);

			claim_bytes(claims, sample, i, address >> shift,
				    bit_range(first >> grain, last >> grain));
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

void claims_pack(struct claims *claims)
{
	size_t count = 0;

	for (size_t i = 0; i < claims->capacity; i++)
		if (claims->all[i].seen)
			claims->all[count++] = claims->all[i];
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
	fields_free(&claims->fields);
	unmap_table(claims);
	free(claims->threads);
	free(claims->sizes);
}
