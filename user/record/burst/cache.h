/* SPDX-License-Identifier: GPL-2.0 */
/* The translated code of one address space, and what is known about it. */
#ifndef BURST_CACHE_H
#define BURST_CACHE_H

#include "record/burst/shared.h"
#include "util/map.h"
#include "x86/memo.h"

/* The same code is translated once for each tier that runs it. */
enum tier {
	TIER_COUNT,
	TIER_LOG,
	TIER_IDLE, /* outside the marked region */
	TIER_OUTSIDE, /* no guarded function is on the stack */
	TIER_AWAIT, /* runs up to the next block that has an access */
	NR_TIERS,
};

/* Indirect targets are found by the low 16 bits of their address. */
#define TABLE_ENTRIES 65536
#define TABLE_SIZE (sizeof(uint32_t) * TABLE_ENTRIES)
#define TABLES_SIZE (NR_TIERS * TABLE_SIZE + NR_FRAMES * sizeof(struct frame))

#define HUGE_PAGE_BYTES (UINT64_C(2) << 20)

/* How to rebuild the program's own state at an instruction of ours. */
struct state {
	uint64_t pc;
	int32_t rsp; /* to add to the stack pointer */
	int16_t pending; /* charged to r11, but not executed yet */
	uint16_t spilled; /* registers whose values are in the slot */
	uint32_t flags; /* STATE_* */
} __attribute__((packed, aligned(4))); /* there is one for most instructions */

/* Holds from its offset to that of the next. */
struct mark {
	uint32_t offset;
	struct state state;
};

/* Apart, so that the code that runs most stays dense. */
enum area_kind {
	AREA_STUBS,
	AREA_HOT,
	AREA_LOG,
	NR_AREAS,
};

struct area {
	uint32_t start;
	uint32_t top;
	uint32_t end;
	struct mark *marks;
	size_t nr_marks;
	size_t marks_capacity;
};

/* One native address in one tier. Offsets are 0 where there is none yet. */
struct entry {
	uint32_t body;
	uint32_t stub; /* asks for the body */
	uint32_t links; /* jumps that wait for it: an index + 1 */
	uint32_t prologue; /* for calls; before a stub while there is no body */
	uint32_t callers; /* calls that wait for the body, likewise */
	bool checked; /* a loop through the body tests the budget */
	bool wants_check;
	bool in_table;
};

#define PIECE_BYTES 64

/* The entries of a stretch of native code: each an index + 1, or 0. */
struct piece {
	uint32_t entries[PIECE_BYTES];
};

struct link {
	uint32_t site; /* offset of the jump's displacement */
	uint32_t next;
};

#define SITE_UNKNOWN UINT32_MAX

/* How to read one access from the log. */
struct log_op {
	struct x86_access access;
	uint32_t site;
	uint8_t instruction; /* which of its block's */
	uint16_t distance; /* of that from the block's start */
	uint8_t slots; /* 0 if it shares those of the next op */
	uint8_t base_factor; /* for a simple one; 0 for an absent register */
	uint8_t index_factor;
};

/* What the log names. A string, or an instruction with lanes, is alone in one. */
struct log_block {
	uint64_t ip;
	uint64_t offset; /* in the module's file */
	uint32_t module;
	uint32_t code_block; /* all of it, or MST_NO_ID until it is needed */
	uint32_t first_op;
	uint32_t first_byte; /* of its native code, in the cache's copy */
	uint16_t size;
	uint8_t nr_ops;
	uint8_t nr_instructions;
	bool simple; /* its code block is known, and its ops plain and flat */
	bool by_address; /* a note of it holds the one address of all its ops */
	bool returns; /* its last op is that of a ret */
	bool guarded; /* in a function that the user named */
};

struct cache {
	uint32_t *tables;
	struct frame *frames; /* after them, and just before the code */
	uint32_t nr_frames;
	uint8_t *code;
	uint64_t base; /* the code's address in the target */
	uint32_t size;
	struct x86_memo *memo; /* the recording's */
	struct holdings *holdings; /* the space's */
	uint32_t generation; /* changes when all code is dropped */
	struct area areas[NR_AREAS];
	uint64_t
		huge_end; /* of the hot code that has been offered huge pages */

	struct map index; /* of pieces, by address and tier */
	struct piece *pieces;
	size_t nr_pieces, pieces_capacity;
	uint64_t last_key; /* lookups come in runs of nearby addresses */
	uint64_t last_piece;
	struct entry *entries;
	size_t nr_entries, entries_capacity;
	struct link *links;
	size_t nr_links, links_capacity;
	struct log_op *ops;
	size_t nr_ops, ops_capacity;
	struct log_block *blocks;
	size_t nr_blocks, blocks_capacity;
	uint8_t *native; /* their code */
	size_t native_size, native_capacity;
	struct map excerpts; /* the code blocks of parts of them, each id + 1 */

	/* Where the code has the shift, which can be raised. */
	uint32_t *sieves;
	size_t nr_sieves, sieves_capacity;
	unsigned int sieve_shift;
	uint32_t sieve_seed;

	/* Find the slot's pc, or the one in r10, in a tier's table. */
	uint32_t dispatch[NR_TIERS];
	uint32_t lookup[NR_TIERS];
};

/* @memory is zeroed and holds the tables and then @size bytes for code. */
void cache_init(struct cache *cache, void *memory, uint64_t address,
		uint32_t size);
/* No thread may be in translated code. */
void cache_clear(struct cache *cache);
void cache_free(struct cache *cache);
bool cache_has_room(const struct cache *cache);
/* Moves the newest code of a large program to a huge page, if it can. */
void cache_use_huge_pages(struct cache *cache);

static inline bool cache_contains(const struct cache *cache, uint64_t address)
{
	return address - cache->base < cache->size;
}

static inline uint64_t cache_runtime(const struct cache *cache,
				     const uint8_t *label)
{
	return cache->base + (label - runtime_start);
}

static inline uint32_t *cache_bucket(const struct cache *cache, enum tier tier,
				     uint64_t pc)
{
	return &cache->tables[(size_t)tier * TABLE_ENTRIES + (uint16_t)pc];
}

/* Writes the exit of slot number @index, and returns its address. */
uint64_t cache_make_exit(struct cache *cache, unsigned int index,
			 uint64_t slot_address);

struct state cache_state_at(const struct cache *cache, uint64_t address);

static inline uint64_t piece_key(enum tier tier, uint64_t pc)
{
	return (uint64_t)tier << 60 | pc / PIECE_BYTES;
}

static inline void cache_prefetch(const struct cache *cache, enum tier tier,
				  uint64_t pc)
{
	map_prefetch(&cache->index, piece_key(tier, pc));
}

/* Entries move when another is made. */
struct entry *cache_find(struct cache *cache, enum tier tier, uint64_t pc);
struct entry *cache_entry(struct cache *cache, enum tier tier, uint64_t pc);

/* Atomic for a running thread if @site does not cross an 8-byte boundary. */
void cache_patch(struct cache *cache, uint32_t site, uint32_t target);
/* For one of an entry's lists. */
void cache_add_link(struct cache *cache, uint32_t *list, uint32_t site);
void cache_resolve_links(struct cache *cache, uint32_t *list, uint32_t target);

#endif
