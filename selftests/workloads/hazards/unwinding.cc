// SPDX-License-Identifier: GPL-2.0
/* Ways to leave a function without returning; the argument picks one. */
#include <csetjmp>
#include <pthread.h>
#include <stdexcept>
#include <ucontext.h>
#include <unistd.h>

#include "harness.h"

static const int depth = 8;
static uint64_t sum;

struct Guard {
	~Guard()
	{
		sum++;
	}
};

__attribute__((noinline)) static void descend(int levels, void (*leave)())
{
	Guard guard;

	sum += churn(10000);
	if (levels)
		descend(levels - 1, leave);
	else
		leave();
}

static void by_exception()
{
	try {
		descend(depth, [] { throw std::range_error("deep"); });
	} catch (const std::exception &error) {
		sum += error.what()[0];
	}
}

static void by_longjmp()
{
	static jmp_buf escape;

	if (!setjmp(escape))
		descend(depth, [] { longjmp(escape, 1); });
}

static void by_swapcontext()
{
	static ucontext_t caller, coroutine;
	static char stack[1 << 16];

	require(!getcontext(&coroutine));
	coroutine.uc_stack.ss_sp = stack;
	coroutine.uc_stack.ss_size = sizeof(stack);
	coroutine.uc_link = &caller;
	makecontext(
		&coroutine,
		[] {
			descend(depth,
				[] { swapcontext(&coroutine, &caller); });
		},
		0);
	require(!swapcontext(&caller, &coroutine));
	sum *= 3;
	require(!swapcontext(&caller, &coroutine));
}

static volatile bool waiting;

/* The unwinder starts from the PC that the cancelling signal interrupted. */
static void *await_cancellation(void *)
{
	descend(depth, [] {
		waiting = true;
		for (;;)
			pause();
	});
	return nullptr;
}

static void by_cancellation()
{
	pthread_t thread;
	void *result;

	waiting = false;
	require(!pthread_create(&thread, nullptr, await_cancellation, nullptr));
	churn(200000);
	while (!waiting)
		usleep(100);
	require(!pthread_cancel(thread) && !pthread_join(thread, &result));
	require(result == PTHREAD_CANCELED);
}

uint64_t workload_round(bool)
{
	sum = 0;
	if (has_option("exception"))
		by_exception();
	if (has_option("longjmp"))
		by_longjmp();
	if (has_option("swapcontext"))
		by_swapcontext();
	if (has_option("pthread_cancel"))
		by_cancellation();
	require(sum);
	return sum;
}
