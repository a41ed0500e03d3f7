/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that the collector shares with every process that has the
 * preloaded library. A thread takes a free chunk, fills it, and takes another;
 * if there is none, it drops its records. Neither side ever waits for the
 * other, or trusts what it reads here.
 */
#ifndef OBJECTS_ARENA_H
#define OBJECTS_ARENA_H

#include "record/objects/fitness.h"
#include "record/objects/heap_op.h"
#include "util/clock.h"

#define PRELOAD_NAME "memsamp-preload"
#define ARENA_NAME "memsamp-arena"
/* In the library's file, msctl replaces this with the path of the arena. */
#define ARENA_PLACEHOLDER "/the/arena/of/this/recording/goes/here"

#define NR_CHUNKS 2048
#define CHUNK_WORDS 2046
#define NR_USER_CALLS 4096

enum chunk_state {
	CHUNK_FREE,
	CHUNK_TAKEN,
	CHUNK_OPEN, /* its header is filled in */
	CHUNK_FULL,
};

/* A record is these words, and then as many return addresses as it says. */
enum record_word {
	WORD_TICKS,
	WORD_ADDRESS,
	WORD_SHAPE, /* bytes << 8 | depth << 4 | enum heap_op_type */
	RECORD_WORDS,
};

struct arena_chunk {
	uint32_t pid;
	uint32_t tid;
	uint64_t used; /* words */
	uint64_t words[CHUNK_WORDS];
};

struct arena {
	uint32_t is_closed; /* nobody reads any more */
	uint32_t has_lost;
	uint32_t was_bypassed; /* a program has a malloc of its own */
	uint32_t
		has_other_allocator; /* in a library that is not the C library */
	uint32_t unfit; /* a bit by enum fitness, for programs run without */
	/* Return addresses beyond which one more frame is enough. */
	uint64_t user_calls[NR_USER_CALLS];
	uint8_t states[NR_CHUNKS];
	struct arena_chunk chunks[NR_CHUNKS] __attribute__((aligned(4096)));
};

static inline unsigned int user_call_slot(uint64_t address)
{
	return (address ^ address >> 12) % NR_USER_CALLS;
}

static inline void arena_note_unfit(struct arena *shared, enum fitness fitness)
{
	__atomic_fetch_or(&shared->unfit, 1U << fitness, __ATOMIC_RELAXED);
}

/* The cheapest clock that all CPUs share. */
static inline uint64_t arena_ticks(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#elif defined(__powerpc64__)
	return __builtin_ppc_get_timebase();
#else
	return now_ns();
#endif
}

#endif
