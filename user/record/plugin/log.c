// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>

#include "record/plugin/preload.h"

/* A search that failed is not repeated for so many records. */
#define RECORDS_PER_SEARCH 4096

struct arena *arena;
__thread bool is_in_hook;

static __thread struct {
	uint64_t *next, *last; /* a record may start up to here */
	struct arena_chunk *chunk;
	uint32_t pid, tid;
	uint32_t drops_left;
	bool has_lost;
} pen;

void log_forget_chunk(void)
{
	pen = (__typeof__(pen)){ 0 };
}

static void publish(uint64_t *record, enum heap_op_type type, size_t bytes,
		    uint64_t depth)
{
	record[WORD_SHAPE] = bytes << 8 | depth << 4 | type;
	pen.next = record + RECORD_WORDS + depth;
	__atomic_store_n(&pen.chunk->used, pen.next - pen.chunk->words,
			 __ATOMIC_RELEASE);
}

static void open_chunk(unsigned int index)
{
	if (!pen.tid) {
		pen.pid = getpid();
		pen.tid = syscall(SYS_gettid);
	}
	pen.chunk = &arena->chunks[index];
	pen.chunk->pid = pen.pid;
	pen.chunk->tid = pen.tid;
	pen.chunk->used = 0;
	pen.next = pen.chunk->words;
	pen.last = pen.next + CHUNK_WORDS - RECORD_WORDS - CALL_STACK_MAX;
	__atomic_store_n(&arena->states[index], CHUNK_OPEN, __ATOMIC_RELEASE);
	if (pen.has_lost) {
		pen.next[WORD_TICKS] = arena_ticks();
		publish(pen.next, HEAP_LOSS, 0, 0);
	}
	pen.has_lost = false;
}

static __attribute__((noinline)) bool change_chunk(void)
{
	if (!arena || arena->is_closed)
		return false;
	if (pen.chunk)
		__atomic_store_n(&arena->states[pen.chunk - arena->chunks],
				 CHUNK_FULL, __ATOMIC_RELEASE);
	pen.chunk = NULL;
	if (pen.drops_left && --pen.drops_left)
		return false;
	for (unsigned int i = 0; i < NR_CHUNKS; i++)
		if (arena->states[i] == CHUNK_FREE &&
		    __sync_bool_compare_and_swap(&arena->states[i], CHUNK_FREE,
						 CHUNK_TAKEN)) {
			open_chunk(i);
			return true;
		}
	pen.drops_left = RECORDS_PER_SEARCH;
	arena->has_lost = pen.has_lost = true;
	return false;
}

/* The collector read these lines last, so they are asked for early. */
static inline uint64_t *begin_record(const void *address)
{
	if (pen.next >= pen.last && !change_chunk())
		return NULL;
	__builtin_prefetch(pen.next + 32, 1);
	pen.next[WORD_ADDRESS] = (uintptr_t)address;
	return pen.next;
}

void log_change(enum heap_op_type type, const void *address, size_t bytes,
		uint64_t ticks)
{
	uint64_t *record = begin_record(address);

	if (!record)
		return;
	record[WORD_TICKS] = ticks;
	publish(record, type, bytes, 0);
}

void log_block(enum heap_op_type type, const void *address, size_t bytes,
	       struct caller caller)
{
	uint64_t *record = begin_record(address);

	if (!record)
		return;
	record[WORD_TICKS] = arena_ticks();
	publish(record, type, bytes, unwind(caller, record + RECORD_WORDS));
}
