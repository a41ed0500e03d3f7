// SPDX-License-Identifier: GPL-2.0
/* Leaves functions in every way but by returning, and unwinds at every step. */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define TRAP_FLAG 0x100
#define FRAMES_MAX 64

int numbers[64] = { 3, 1, 4, 1, 5, 9, 2, 6 };
int *volatile nowhere;
static __thread int own = 5;
static sigjmp_buf escape;
static void *outermost;
static volatile int steps, lost, is_stepping;

static APART void *find_outermost(int *depth)
{
	void *frames[FRAMES_MAX];

	*depth = backtrace(frames, FRAMES_MAX);
	return frames[*depth - 1];
}

static APART int descend(int levels, int (*bottom)(void))
{
	volatile int scratch[levels + 1];

	scratch[levels] = numbers[levels];
	return (levels ? descend(levels - 1, bottom) : bottom()) +
	       scratch[levels];
}

static int measure_depth(void)
{
	int depth;

	find_outermost(&depth);
	return depth;
}

static int jump_out(void)
{
	siglongjmp(escape, numbers[2]);
}

static int fault(void)
{
	return *nowhere;
}

static int add_up(void)
{
	int sum = own;

	for (int i = 0; i < numbers[5]; i++)
		sum += numbers[numbers[i]];
	return sum;
}

static int end_thread(void)
{
	pthread_exit(NULL);
}

static void on_fault(int number)
{
	siglongjmp(escape, number);
}

static void on_step(int number, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
	int depth;

	(void)number;
	(void)info;
	steps++;
	lost += find_outermost(&depth) != outermost;
	*flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

static void say(void *text)
{
	puts(text);
}

static void *run_thread(void *text)
{
	pthread_cleanup_push(say, text);
	descend(3, end_thread);
	pthread_cleanup_pop(0);
	return NULL;
}

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

int main(void)
{
	struct sigaction action = { .sa_sigaction = on_step,
				    .sa_flags = SA_SIGINFO };
	pthread_t thread;
	int result;

	outermost = find_outermost(&result);
	printf("depth %d\n", descend(5, measure_depth));
	if (!(result = sigsetjmp(escape, 1)))
		descend(4, jump_out);
	printf("jumped with %d\n", result);

	signal(SIGSEGV, on_fault);
	if (!(result = sigsetjmp(escape, 1)))
		descend(2, fault);
	printf("faulted with %d\n", result);

	pthread_create(&thread, NULL, run_thread, "cleaned up");
	pthread_join(thread, NULL);

	sigaction(SIGTRAP, &action, NULL);
	is_stepping = 1;
	raise(SIGTRAP);
	result = descend(3, add_up);
	is_stepping = 0;
	qsort(numbers, 8, sizeof(*numbers), compare);
	printf("sum %d, largest %d, stepped %d, lost %d\n", result, numbers[7],
	       steps > 100, lost);
	return 0;
}
