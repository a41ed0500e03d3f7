// SPDX-License-Identifier: GPL-2.0
/* The tree of live blocks and its nursery, against arrays. */
#include <stdlib.h>
#include <string.h>

#include "record/objects/nursery.h"
#include "scratch_trace.h"
#include "util/map.h"

#define PLACES 4096

static void compare(const struct block_tree *tree, const bool *taken)
{
	uint64_t below = UINT64_MAX, above = 0, next;

	for (uint64_t place = 0; place < PLACES; place++) {
		const struct live_block *found = tree_floor(tree, place, &next);

		if (taken[place])
			below = place;
		while (above < PLACES && (above <= place || !taken[above]))
			above++;
		if ((found ? found->serial : UINT64_MAX) != below ||
		    next != (above < PLACES ? above : UINT64_MAX))
			ck_abort_msg("wrong at %lu", (unsigned long)place);
	}
}

static void set(struct block_tree *tree, bool *taken, uint64_t place, bool on)
{
	if (on && !taken[place])
		tree_insert(tree, &(struct live_block){ place, place + 1,
							.serial = place });
	else if (!on && taken[place])
		tree_remove(tree, place);
	taken[place] = on;
}

/* It fills upwards, downwards or at random, and empties at random. */
START_TEST(grows_and_shrinks)
{
	static bool taken[PLACES], copied[PLACES];
	struct block_tree tree = { 0 }, copy;

	for (uint64_t i = 0; i < PLACES; i++) {
		const uint64_t orders[] = { i, PLACES - 1 - i,
					    mix64(i) % PLACES };

		set(&tree, taken, orders[_i], true);
	}
	copy = tree_copy(&tree);
	memcpy(copied, taken, sizeof(taken));
	for (uint64_t i = 0; i < 16UL * PLACES; i++) {
		set(&tree, taken, mix64(i + PLACES) % PLACES, i % 256 == 0);
		if (i % 64 == 0)
			set(&copy, copied, mix64(i) % PLACES, i % 128);
		if (i % 2048 == 0) {
			compare(&tree, taken);
			compare(&copy, copied);
		}
	}
	for (uint64_t i = 0; i < PLACES; i++)
		set(&tree, taken, i, false);
	ck_assert_ptr_null(tree.root);
	compare(&copy, copied);
	tree_clear(&copy);
}
END_TEST

START_TEST(copies_share_what_they_do_not_change)
{
	static bool taken[PLACES];
	struct block_tree tree = { 0 }, copy;
	uint64_t next;

	for (uint64_t i = 0; i < PLACES; i++)
		set(&tree, taken, i, true);
	copy = tree_copy(&tree);
	tree_edit(&copy, 7)->written_by = 2;
	ck_assert_uint_eq(tree_floor(&copy, 7, &next)->written_by, 2);
	ck_assert_uint_eq(tree_floor(&tree, 7, &next)->written_by, 0);
	ck_assert_ptr_eq(tree_floor(&tree, 100, &next),
			 tree_floor(&copy, 100, &next));
	tree_clear(&tree);
	compare(&copy, taken);
	tree_clear(&copy);
}
END_TEST

/* They straddle an arena's edge, and are more than the cradles cover. */
START_TEST(young_blocks_are_found_by_any_byte)
{
	const uint64_t base = (1 << 26) - (1 << 19), bytes = 1 << 20;
	struct nursery *nursery = calloc(1, sizeof(*nursery));
	uint64_t *starts = calloc(bytes + YOUNG_BYTES_MAX, sizeof(*starts));
	const struct live_block *found;
	size_t index = 0;

	for (uint64_t at = 0, size; at < bytes; at += (size + 23) & ~7) {
		size = 1 + mix64(at) % (at % 64 ? 100 : YOUNG_BYTES_MAX);
		if (nursery_at(nursery, base + at))
			continue;
		nursery_put(nursery,
			    &(struct live_block){ base + at,
						  .end = base + at + size });
		for (uint64_t i = 0; i < size; i++)
			starts[at + i] = base + at;
	}
	for (uint64_t at = 0; at < bytes; at += 3) {
		found = nursery_around(nursery, base + at);
		if ((found ? found->start : 0) != starts[at])
			ck_abort_msg("wrong at %lu", (unsigned long)at);
	}
	while ((found = nursery_next(nursery, &index)))
		nursery_remove(nursery, found);
	ck_assert_uint_eq(nursery->count, 0);
	free(starts);
	free(nursery);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("block tree");

	tcase_add_loop_test(tests, grows_and_shrinks, 0, 3);
	tcase_add_test(tests, copies_share_what_they_do_not_change);
	tcase_add_test(tests, young_blocks_are_found_by_any_byte);
	return run_tests("block tree", tests);
}
