// SPDX-License-Identifier: GPL-2.0
/* Many threads that end soon after they start. */
#include <pthread.h>

#include "harness.h"

#define NR_THREADS 40

static void *work(void *result)
{
	*(uint64_t *)result = churn(50000 + *(uint64_t *)result);
	return NULL;
}

uint64_t workload_round(bool first)
{
	pthread_t threads[NR_THREADS];
	uint64_t results[NR_THREADS];
	uint64_t sum = churn(500000);

	(void)first;
	for (int i = 0; i < NR_THREADS; i++) {
		results[i] = i;
		require(!pthread_create(&threads[i], NULL, work, &results[i]));
	}
	for (int i = 0; i < NR_THREADS; i++) {
		require(!pthread_join(threads[i], NULL));
		sum += results[i];
	}
	return sum;
}
