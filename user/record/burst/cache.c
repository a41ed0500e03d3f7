// SPDX-License-Identifier: GPL-2.0
#include <asm/hwcap2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "record/burst/cache.h"
#include "util/alloc.h"
#include "x86/encode.h"

#define RUNTIME_ROOM 4096
#define EXIT_BYTES 32
#define FIXED_ROOM (RUNTIME_ROOM + NR_SLOTS_MAX * EXIT_BYTES)
/* More than the longest run can take, after a PLT's stub. */
#define RUN_ROOM (128 << 10)

#define SMALL_CODE_BYTES (512 << 10)
/* From Linux 6.1 on. Unlike other advice, it works on shared memory as a rule. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

typedef uint32_t unaligned_u32 __attribute__((aligned(1), may_alias));

static void reset_areas(struct cache *cache)
{
	const uint32_t bounds[NR_AREAS + 1] = {
		FIXED_ROOM,
		cache->size / 4,
		cache->size / 8 * 5,
		cache->size,
	};

	for (int i = 0; i < NR_AREAS; i++) {
		struct area *area = &cache->areas[i];

		area->start = bounds[i];
		area->top = bounds[i];
		area->end = bounds[i + 1];
		area->nr_marks = 0;
	}
}

void cache_init(struct cache *cache, void *memory, uint64_t address,
		uint32_t size)
{
	*cache = (struct cache){
		.tables = memory,
		.frames = (void *)((char *)memory + NR_TIERS * TABLE_SIZE),
		.code = (uint8_t *)memory + TABLES_SIZE,
		.base = address + TABLES_SIZE,
		.size = size,
		.generation = 1,
	};
	memcpy(cache->code, runtime_start, runtime_end - runtime_start);
	reset_areas(cache);
}

void cache_clear(struct cache *cache)
{
	for (enum tier tier = 0; tier < NR_TIERS; tier++)
		if (cache->dispatch[tier])
			memset(cache_bucket(cache, tier, 0), 0, TABLE_SIZE);
	if (cache->nr_frames)
		memset(cache->frames, 0, NR_FRAMES * sizeof(struct frame));
	cache->nr_frames = 0;
	map_clear(&cache->index);
	memset(cache->dispatch, 0, sizeof(cache->dispatch));
	cache->nr_pieces = 0;
	cache->last_piece = 0;
	cache->nr_entries = 0;
	cache->nr_links = 0;
	cache->nr_ops = 0;
	cache->nr_blocks = 0;
	cache->nr_sieves = 0;
	cache->native_size = 0;
	map_clear(&cache->excerpts);
	cache->generation++;
	reset_areas(cache);
}

void cache_free(struct cache *cache)
{
	for (int i = 0; i < NR_AREAS; i++)
		free(cache->areas[i].marks);
	map_clear(&cache->index);
	free(cache->pieces);
	free(cache->entries);
	free(cache->links);
	free(cache->ops);
	free(cache->blocks);
	free(cache->native);
	free(cache->sieves);
	map_clear(&cache->excerpts);
	*cache = (struct cache){ 0 };
}

bool cache_has_room(const struct cache *cache)
{
	for (int i = 0; i < NR_AREAS; i++)
		if (cache->areas[i].end - cache->areas[i].top < RUN_ROOM)
			return false;
	return cache->nr_frames < NR_FRAMES / 4 * 3;
}

void cache_use_huge_pages(struct cache *cache)
{
	const struct area *hot = &cache->areas[AREA_HOT];
	uint64_t last = cache->base + hot->top - 1;
	uint64_t page = last & -HUGE_PAGE_BYTES;

	if (hot->top - hot->start < SMALL_CODE_BYTES || last < cache->huge_end)
		return;
	cache->huge_end = page + HUGE_PAGE_BYTES;
	madvise(cache->code + (page - cache->base), HUGE_PAGE_BYTES,
		MADV_COLLAPSE);
}

static uint64_t put(struct cache *cache, uint64_t address, struct x86_code code)
{
	memcpy(cache->code + (address - cache->base), code.bytes, code.length);
	return address + code.length;
}

/* It reaches its slot without GS, and so can give the program back a zero. */
uint64_t cache_make_exit(struct cache *cache, unsigned int index,
			 uint64_t slot_address)
{
	uint64_t start =
		cache->base + RUNTIME_ROOM + (size_t)index * EXIT_BYTES;
	uint64_t at = start;

	if (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) {
		at = put(cache, at, x86_load_constant(R11, 0));
		/* wrgsbase r11 */
		at = put(cache, at, X86_CODE(0xf3, 0x49, 0x0f, 0xae, 0xdb));
	}
	at = put(cache, at,
		 x86_op_rip(OP_LOAD, R11, at,
			    slot_address + offsetof(struct slot, regs[R11])));
	put(cache, at,
	    x86_op_rip(OP_INDIRECT, EXT_JUMP, at, slot_address + SLOT_PC));
	return start;
}

static struct state runtime_state_at(uint32_t offset)
{
	const struct runtime_state *found = runtime_states;

	while (found + 1 != runtime_states_end && found[1].offset <= offset)
		found++;
	return (struct state){ .spilled = found->spilled,
			       .flags = found->flags };
}

struct state cache_state_at(const struct cache *cache, uint64_t address)
{
	uint32_t offset = address - cache->base;
	const struct area *area = cache->areas;
	size_t low = 0, high;

	if (offset < RUNTIME_ROOM)
		return runtime_state_at(offset);
	if (offset < FIXED_ROOM)
		return (struct state){ .spilled = REG_BIT(R11),
				       .flags = STATE_PC_IN_SLOT |
						STATE_BUDGET_IN_LEG };
	while (offset >= area->end)
		area++;
	/* Only a wild jump of the program's own gets here: leave it be. */
	if (offset >= area->top)
		return (struct state){ .pc = address };
	for (high = area->nr_marks; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (area->marks[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return area->marks[low].state;
}

struct entry *cache_find(struct cache *cache, enum tier tier, uint64_t pc)
{
	uint64_t key = piece_key(tier, pc);
	uint32_t number;

	if (key != cache->last_key) {
		cache->last_key = key;
		cache->last_piece = map_get(&cache->index, key);
	}
	if (!cache->last_piece)
		return NULL;
	number = cache->pieces[cache->last_piece - 1].entries[pc % PIECE_BYTES];
	return number ? &cache->entries[number - 1] : NULL;
}

struct entry *cache_entry(struct cache *cache, enum tier tier, uint64_t pc)
{
	struct entry *entry = cache_find(cache, tier, pc);

	if (entry)
		return entry;
	if (!cache->last_piece) {
		cache->pieces =
			xgrow(cache->pieces, &cache->pieces_capacity,
			      cache->nr_pieces + 1, sizeof(struct piece));
		cache->pieces[cache->nr_pieces++] = (struct piece){ 0 };
		cache->last_piece = cache->nr_pieces;
		map_put(&cache->index, cache->last_key, cache->last_piece);
	}
	cache->entries = xgrow(cache->entries, &cache->entries_capacity,
			       cache->nr_entries + 1, sizeof(*entry));
	entry = &cache->entries[cache->nr_entries++];
	*entry = (struct entry){ 0 };
	cache->pieces[cache->last_piece - 1].entries[pc % PIECE_BYTES] =
		cache->nr_entries;
	return entry;
}

void cache_patch(struct cache *cache, uint32_t site, uint32_t target)
{
	*(volatile unaligned_u32 *)(cache->code + site) = target - (site + 4);
}

void cache_add_link(struct cache *cache, uint32_t *list, uint32_t site)
{
	cache->links = xgrow(cache->links, &cache->links_capacity,
			     cache->nr_links + 1, sizeof(*cache->links));
	cache->links[cache->nr_links++] = (struct link){ site, *list };
	*list = cache->nr_links;
}

void cache_resolve_links(struct cache *cache, uint32_t *list, uint32_t target)
{
	/* The code must be in place before a jump leads to it. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (; *list; *list = cache->links[*list - 1].next)
		cache_patch(cache, cache->links[*list - 1].site, target);
}
