// SPDX-License-Identifier: GPL-2.0
/*
 * The target whose collector is killed.  Options: "threads" shares the work
 * out, and "signals" adds a timer and queued signals, none of which may be lost.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "harness.h"

#define NR_HELPERS 2
#define NR_KEYS 300

static __thread volatile sig_atomic_t nr_received;

static void on_alarm(int signal)
{
	(void)signal;
	churn(100);
}

static void on_queued(int signal)
{
	(void)signal;
	nr_received++;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void *work(void *result)
{
	bool signals = has_option("signals");
	uint64_t sum = 0;
	int keys[NR_KEYS];

	for (int pass = 0; pass < 4; pass++) {
		for (int i = 0; i < NR_KEYS; i++)
			keys[i] = (i + pass) * 7919 % 1009;
		qsort(keys, NR_KEYS, sizeof(*keys), compare);
		sum += churn(20000) + keys[NR_KEYS / 2];
		nr_received = 0;
		if (signals)
			require(!raise(SIGRTMIN) && nr_received == 1);
	}
	*(uint64_t *)result = sum;
	return NULL;
}

uint64_t workload_round(bool first)
{
	int nr_helpers = has_option("threads") ? NR_HELPERS : 0;
	uint64_t results[NR_HELPERS], result;
	pthread_t helpers[NR_HELPERS];

	if (first && has_option("signals")) {
		require(signal(SIGRTMIN, on_queued) != SIG_ERR);
		start_timer(on_alarm, 1973);
	}
	for (int i = 0; i < nr_helpers; i++)
		require(!pthread_create(&helpers[i], NULL, work, &results[i]));
	work(&result);
	for (int i = 0; i < nr_helpers; i++)
		require(!pthread_join(helpers[i], NULL) &&
			results[i] == result);
	return result;
}
