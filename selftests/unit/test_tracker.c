// SPDX-License-Identifier: GPL-2.0
/* What the tracker forgets, and what it does with a window that comes late. */
#include <memsamp/trace.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/objects/tracker.h"
#include "scratch_trace.h"
#include "util/clock.h"

#define BLOCK UINT64_C(0x10000)
#define FIRST_CALL 0x1001
#define SECOND_CALL 0x2001
#define KEYS 200

size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT */

static struct scribe scribe;
static struct tracker *tracker;
static uint64_t start_ns;
static int fd;

static void begin(void)
{
	struct item site = { ITEM_SITE, .site = { MST_NO_ID, .size = 8 } };

	fd = memfd_create("trace", 0);
	ck_assert_int_eq(mst_writer_open(fd,
					 &(struct mst_info){ .source = "test" },
					 &scribe.writer),
			 0);
	tracker = tracker_new(&scribe);
	scribe_write(&scribe, &site);
	start_ns = now_ns();
}

static void add_stack(uint32_t id, uint64_t call)
{
	tracker_take(tracker,
		     &(struct item){ ITEM_STACK, .stack.returns = { call },
				     .stack_id = id });
}

static void add_op(enum heap_op_type type, uint32_t stack, uint64_t ms)
{
	const struct heap_op op = { BLOCK,
				    64,
				    start_ns + ms * NS_PER_MS,
				    getpid(),
				    .stack = stack,
				    .type = type,
				    .owner = getpid() };

	tracker_take(tracker, &(struct item){ ITEM_HEAP, .heap = { MST_NO_ID, 0,
								   1, &op } });
}

static void touch(uint32_t tid, uint64_t address, uint64_t ms)
{
	uint64_t addresses[] = { address, address + 8 };
	uint32_t sites[2] = { 0 };
	struct item item = { ITEM_WINDOW,
			     .window = { .pid = getpid(),
					 .tid = tid,
					 .start_ns = start_ns + ms * NS_PER_MS,
					 .end_ns = start_ns +
						   (ms + 1) * NS_PER_MS,
					 .count = 2,
					 .site = sites,
					 .addr = addresses } };

	tracker_take(tracker, &item);
	ck_assert_int_eq(scribe_write(&scribe, &item), 0);
}

static void touch_block(uint64_t ms)
{
	touch(getpid(), BLOCK, ms);
}

/* Gives the call that the block had at the start of each window, or 0. */
static void end(uint64_t *calls)
{
	const struct mst_record *record;
	struct mst_reader *reader;
	uint64_t call = 0;

	tracker_free(tracker);
	ck_assert_int_eq(mst_writer_close(scribe.writer), 0);
	scribe_free(&scribe);
	lseek(fd, 0, SEEK_SET);
	ck_assert_int_eq(mst_open_fd(fd, &reader), 0);
	while (mst_next(reader, &record) > 0) {
		const struct mst_allocation *block;

		if (record->type == MST_RECORD_WINDOW)
			*calls++ = call;
		if (record->type != MST_RECORD_EVENT ||
		    record->event->type != MST_EVENT_ALLOCATION)
			continue;
		block = &record->event->allocation;
		if (block->first_access)
			continue;
		call = block->freed_ns ?
			       0 :
			       mst_get_site(reader, block->site)->ip + 1;
	}
	mst_close(reader);
}

static void replace_block(void)
{
	add_stack(0, FIRST_CALL);
	add_stack(1, SECOND_CALL);
	add_op(HEAP_ALLOCATE, 0, 0);
	add_op(HEAP_FREE, 0, 10);
	add_op(HEAP_ALLOCATE, 1, 20);
}

START_TEST(a_late_window_gets_no_later_block)
{
	const bool is_late = _i;
	uint64_t calls[2] = { 0 };

	begin();
	replace_block();
	tracker_rest(tracker, start_ns + (is_late ? NS_PER_S : 30 * NS_PER_MS));
	touch_block(5);
	touch_block(25);
	ck_assert(tracker_was_late(tracker) == is_late);
	end(calls);
	ck_assert_uint_eq(calls[0], is_late ? 0 : FIRST_CALL);
	ck_assert_uint_eq(calls[1], SECOND_CALL);
}
END_TEST

/* A translator's call by thread 2, which has a window open from 5 ms on. */
static void add_call(enum heap_op_type type, uint32_t stack, uint64_t ms,
		     uint32_t position)
{
	const struct heap_op op = { BLOCK,
				    64,
				    start_ns + ms * NS_PER_MS,
				    .tid = 2,
				    .position = position,
				    .stack = stack,
				    .type = type };

	tracker_take(tracker, &(struct item){ ITEM_HEAP, .heap = { 0, getpid(),
								   1, &op } });
}

START_TEST(another_threads_window_leaves_no_freed_block_behind)
{
	uint64_t calls[2] = { 0 };

	begin();
	add_stack(0, FIRST_CALL);
	add_stack(1, SECOND_CALL);
	add_call(HEAP_ALLOCATE, 0, 0, 0);
	add_call(HEAP_FREE, 0, 3, 0);
	add_call(HEAP_ALLOCATE, 1, 4, 0);
	add_call(HEAP_FREE, 0, 6, 1);
	touch(1, 2 * BLOCK, 2);
	touch(2, BLOCK, 5);
	end(calls);
	ck_assert_uint_eq(calls[1], SECOND_CALL);
}
END_TEST

START_TEST(dropped_stacks_take_no_memory_and_blocks_keep_their_names)
{
	size_t early = 0;
	uint64_t call = 0;

	begin();
	for (uint32_t id = 0; id < 20000; id++) {
		add_stack(id, id % 2 ? SECOND_CALL : FIRST_CALL);
		add_op(HEAP_FREE, 0, 0);
		add_op(HEAP_ALLOCATE, id, 0);
		add_op(HEAP_DROP_STACK, id, 0);
		tracker_rest(tracker, start_ns + NS_PER_S);
		if (id == 100)
			early = __sanitizer_get_current_allocated_bytes();
	}
	ck_assert_uint_le(__sanitizer_get_current_allocated_bytes(),
			  early + 1024);
	touch_block(5);
	end(&call);
	ck_assert_uint_eq(call, SECOND_CALL);
}
END_TEST

START_TEST(a_map_with_removals_agrees_with_an_array)
{
	uint64_t values[KEYS] = { 0 };
	struct map map = { 0 };

	for (uint64_t step = 1; step < 5000; step++) {
		uint64_t key = mix64(step) % KEYS;
		size_t count = 0, wrong = 0;

		values[key] = mix64(step) >> 63 ? step : 0;
		if (values[key])
			map_put(&map, key, step);
		else
			map_remove(&map, key);
		for (key = 0; key < KEYS; key++) {
			wrong += map_get(&map, key) != values[key];
			count += !!values[key];
		}
		ck_assert(!wrong && map.count == count);
	}
	map_clear(&map);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("tracker");

	tcase_add_loop_test(tests, a_late_window_gets_no_later_block, 0, 2);
	tcase_add_test(
		tests,
		dropped_stacks_take_no_memory_and_blocks_keep_their_names);
	tcase_add_test(tests,
		       another_threads_window_leaves_no_freed_block_behind);
	tcase_add_test(tests, a_map_with_removals_agrees_with_an_array);
	return run_tests("tracker", tests);
}
