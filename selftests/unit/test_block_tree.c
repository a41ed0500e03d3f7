// SPDX-License-Identifier: GPL-2.0
/* The tree of live blocks, against an array. */
#include "record/objects/tree.h"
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
	static bool taken[PLACES];
	struct block_tree tree = { 0 }, copy;

	for (uint64_t i = 0; i < PLACES; i++) {
		const uint64_t orders[] = { i, PLACES - 1 - i,
					    mix64(i) % PLACES };

		set(&tree, taken, orders[_i], true);
	}
	copy = tree_copy(&tree);
	compare(&copy, taken);
	tree_clear(&copy);
	for (uint64_t i = 0; i < 16UL * PLACES; i++) {
		set(&tree, taken, mix64(i + PLACES) % PLACES, i % 256 == 0);
		if (i % 2048 == 0)
			compare(&tree, taken);
	}
	for (uint64_t i = 0; i < PLACES; i++)
		set(&tree, taken, i, false);
	ck_assert_ptr_null(tree.root);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("block tree");

	tcase_add_loop_test(tests, grows_and_shrinks, 0, 3);
	return run_tests("block tree", tests);
}
