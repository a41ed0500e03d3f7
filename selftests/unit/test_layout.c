// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/survey/layout.h"
#include "scratch_trace.h"

#define EARLY_VISITS 20

static pthread_barrier_t step;
static uint64_t on_its_stack;

/* Until the second step it looks like a thread that has never run. */
static void *begin_late(void *unused)
{
	void *list;
	size_t size;

	on_its_stack = (uintptr_t)__builtin_frame_address(0);
	ck_assert_int_eq(syscall(SYS_get_robust_list, 0, &list, &size), 0);
	ck_assert_int_eq(syscall(SYS_set_robust_list, NULL, size), 0);
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	ck_assert_int_eq(syscall(SYS_set_robust_list, list, size), 0);
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	return unused;
}

static bool visit_finds_it(struct proc_layout *layout)
{
	ck_assert(proc_layout_refresh(layout));
	proc_layout_find_stacks(layout);
	for (size_t i = 0; i < layout->nr_stacks; i++) {
		const struct mst_allocation *stack =
			&layout->stacks[i].allocation;

		if (on_its_stack - stack->start < stack->bytes)
			return true;
	}
	return false;
}

START_TEST(a_thread_that_begins_late_has_a_stack)
{
	struct mst_info info = { .source = "test" };
	struct proc_layout layout = { .pid = getpid() };
	struct figures figures;
	pthread_t thread;

	ck_assert_int_eq(
		sink_open(memfd_create("trace", 0), &info, &layout.sink), 0);
	ck_assert_int_eq(sink_start(layout.sink, eventfd(0, 0)), 0);
	ck_assert(proc_layout_open(&layout, layout.pid));
	pthread_barrier_init(&step, NULL, 2);
	ck_assert_int_eq(pthread_create(&thread, NULL, begin_late, NULL), 0);

	pthread_barrier_wait(&step);
	for (int i = 0; i < EARLY_VISITS; i++)
		ck_assert(!visit_finds_it(&layout));
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	ck_assert(visit_finds_it(&layout));
	pthread_barrier_wait(&step);

	pthread_join(thread, NULL);
	proc_layout_close(&layout);
	sink_close(layout.sink, &figures);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("layout");

	tcase_add_test(tests, a_thread_that_begins_late_has_a_stack);
	return run_tests("layout", tests);
}
