// SPDX-License-Identifier: GPL-2.0
/* Works in a library that is loaded at start-up. */
#include "harness.h"

uint64_t library_work(void);

uint64_t workload_round(bool first)
{
	(void)first;
	return library_work();
}
