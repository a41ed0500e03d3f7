// SPDX-License-Identifier: GPL-2.0
/*
 * crowd COUNT [processes]
 *
 * So many threads, or children, live from the first round to the end, and each
 * does the same work in every round.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "harness.h"

#define STEPS 20000
/* Or the crowd would take the whole machine. */
#define REST_US 10000

static struct shared {
	pthread_barrier_t begin, end;
	uint64_t sum;
} * shared;

static void *work(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&shared->begin);
		__atomic_add_fetch(&shared->sum, churn(STEPS),
				   __ATOMIC_RELAXED);
		pthread_barrier_wait(&shared->end);
	}
	return unused;
}

static void add_worker(void)
{
	pthread_t thread;

	if (!has_option("processes")) {
		require(!pthread_create(&thread, NULL, work, NULL));
	} else if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work(NULL);
	}
}

static void gather(unsigned int count)
{
	pthread_barrierattr_t across;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(shared != MAP_FAILED);
	pthread_barrierattr_init(&across);
	pthread_barrierattr_setpshared(&across, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->begin, &across, count + 1);
	pthread_barrier_init(&shared->end, &across, count + 1);
	while (count--)
		add_worker();
}

uint64_t workload_round(bool first)
{
	if (first)
		gather(strtoul(argument(), NULL, 10));
	usleep(REST_US);
	shared->sum = 0;
	pthread_barrier_wait(&shared->begin);
	pthread_barrier_wait(&shared->end);
	return shared->sum;
}
