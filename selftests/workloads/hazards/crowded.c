// SPDX-License-Identifier: GPL-2.0
/* Takes every large free range of addresses, so that a fixed choice clashes. */
#include <stddef.h>
#include <sys/mman.h>

#include "harness.h"

#define LARGEST (1UL << 46)
#define SMALLEST (1UL << 32)

uint64_t workload_round(bool first)
{
	for (size_t size = LARGEST; first && size >= SMALLEST;)
		if (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			 0) == MAP_FAILED)
			size /= 2;
	return churn(100000);
}
