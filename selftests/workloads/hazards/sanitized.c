// SPDX-License-Identifier: GPL-2.0
/*
 * For LeakSanitizer, which stops the threads by ptrace at exit.  If it cannot,
 * it gives up or misses the only pointer to the block, and the program fails.
 */
#include <stdlib.h>

#include "harness.h"

uint64_t workload_round(bool first)
{
	static __thread void *volatile block;

	if (first)
		block = malloc(100);
	require(block);
	return churn(100000);
}
