// SPDX-License-Identifier: GPL-2.0
/* Reuse distances equal those of a stack that is searched from its top. */
#include <stdlib.h>
#include <string.h>

#include "analysis/distance.h"
#include "scratch_trace.h"
#include "util/alloc.h"

#define PIECE_MAX 5000

struct plain_stack {
	uint64_t *blocks; /* the most recent first */
	size_t depth;
};

static uint32_t plain_touch(struct plain_stack *stack, uint64_t block)
{
	size_t i = 0;
	bool cold;

	while (i < stack->depth && stack->blocks[i] != block)
		i++;
	cold = i == stack->depth;
	stack->depth += cold;
	memmove(stack->blocks + 1, stack->blocks, i * sizeof(block));
	stack->blocks[0] = block;
	return cold ? DISTANCE_COLD : i;
}

static const struct workload {
	uint64_t nr_addresses;
	uint64_t spacing;
	size_t length;
	unsigned int block_shift;
	bool clears;
} workloads[] = {
	{ 1, 0, 40000, 6, false },
	{ 3, UINT64_MAX, 40000, 0, false },
	{ 100, 24, 200000, 6, false },
	{ 700, UINT64_C(1) << 40, 200000, 6, false },
	{ 6000, 4096, 300000, 12, false },
	{ 2000, 64, 200000, 6, true },
};

/* Half of the picks fall on few addresses, so that all distances occur. */
static uint64_t pick(const struct workload *workload, uint64_t *state)
{
	uint64_t range = workload->nr_addresses >> next_random(state) % 12;

	return next_random(state) % (range ? range : 1) * workload->spacing;
}

START_TEST(distances_equal_a_plain_stack)
{
	const struct workload *workload = &workloads[_i];
	struct lru_stack *stack = lru_stack_new(workload->block_shift);
	struct plain_stack plain = {
		xcalloc(workload->nr_addresses, sizeof(uint64_t)), 0
	};
	uint32_t distance[PIECE_MAX];
	uint64_t addr[PIECE_MAX], state = _i;

	for (size_t done = 0, count; done < workload->length; done += count) {
		count = next_random(&state) % PIECE_MAX >>
			next_random(&state) % 10;
		for (size_t i = 0; i < count; i++)
			addr[i] = pick(workload, &state);
		lru_stack_touch(stack, addr, count, distance);
		for (size_t i = 0; i < count; i++)
			if (distance[i] !=
			    plain_touch(&plain,
					addr[i] >> workload->block_shift))
				ck_abort_msg("access %zu differs", done + i);
		if (workload->clears && next_random(&state) % 4 == 0) {
			lru_stack_clear(stack);
			plain.depth = 0;
		}
	}
	free(plain.blocks);
	lru_stack_free(stack);
}
END_TEST

/* Too large for the plain stack, and long enough for time to run out. */
START_TEST(sweeps_over_many_blocks_have_known_distances)
{
	const uint32_t count = 100000;
	uint32_t *distance = xcalloc(count, sizeof(*distance));
	uint64_t *addr = xcalloc(count, sizeof(*addr));
	struct lru_stack *stack = lru_stack_new(6);

	/* Each sweep turns back, so that the i-th block has i above it. */
	for (int sweep = 0; sweep < 50; sweep++) {
		for (uint32_t i = 0; i < count; i++)
			addr[i] = 64 * (sweep % 2 ? count - 1 - i : i);
		lru_stack_touch(stack, addr, count, distance);
		for (uint32_t i = 0; i < count; i++)
			if (distance[i] != (sweep ? i : DISTANCE_COLD))
				ck_abort_msg("sweep %d, access %u", sweep, i);
	}
	lru_stack_free(stack);
	free(distance);
	free(addr);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("distance");

	tcase_add_loop_test(tests, distances_equal_a_plain_stack, 0,
			    ARRAY_SIZE(workloads));
	tcase_add_test(tests, sweeps_over_many_blocks_have_known_distances);
	return run_tests("reuse", tests);
}
