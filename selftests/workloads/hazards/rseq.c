// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that share per-CPU counters without atomics.  If a restartable
 * sequence runs where the kernel cannot see it, increments are lost.
 * DESCRIPTORS names the section that describes it.
 */
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "harness.h"

#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>

#define NR_THREADS 4
#define INCREMENTS 40000

static uint64_t counters[CPU_SETSIZE];

static void increment(struct rseq *area)
{
	/* The pause makes preemption inside the sequence likely. */
	asm volatile(".pushsection " DESCRIPTORS ", \"aw\"\n"
		     ".balign 32\n"
		     "9: .long 0, 0\n"
		     ".quad 1f, 2f - 1f, 4f\n"
		     ".popsection\n"
		     "0: lea 9b(%%rip), %%rax\n"
		     "mov %%rax, %0\n"
		     "1: mov %1, %%eax\n"
		     "mov (%2,%%rax,8), %%rdx\n"
		     "mov $200, %%ecx\n"
		     "3: dec %%ecx\n"
		     "jnz 3b\n"
		     "inc %%rdx\n"
		     "mov %%rdx, (%2,%%rax,8)\n"
		     "2: jmp 5f\n"
		     ".long %c3\n"
		     "4: jmp 0b\n"
		     "5:"
		     : "=m"(area->rseq_cs)
		     : "m"(area->cpu_id), "r"(counters), "i"(RSEQ_SIG)
		     : "rax", "rcx", "rdx", "cc", "memory");
}

static void *count(void *unused)
{
	char *thread = __builtin_thread_pointer();

	for (int i = 0; i < INCREMENTS; i++) {
		increment((struct rseq *)(thread + __rseq_offset));
		if (i % 1000 == 0)
			churn(10000);
	}
	return unused;
}

static void share_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

uint64_t workload_round(bool first)
{
	pthread_t threads[NR_THREADS];
	uint64_t total = 0;

	if (!__rseq_size)
		skip("the C library did not register rseq");
	if (first)
		share_one_cpu();
	memset(counters, 0, sizeof(counters));
	for (int i = 0; i < NR_THREADS; i++)
		require(!pthread_create(&threads[i], NULL, count, NULL));
	for (int i = 0; i < NR_THREADS; i++)
		require(!pthread_join(threads[i], NULL));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		total += counters[cpu];
	require(total == NR_THREADS * INCREMENTS);
	return total;
}
#else
uint64_t workload_round(bool first)
{
	(void)first;
	skip("the C library has no rseq");
}
#endif
