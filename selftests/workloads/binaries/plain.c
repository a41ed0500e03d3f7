// SPDX-License-Identifier: GPL-2.0
/* An ordinary program. */
#include "harness.h"

uint64_t workload_round(bool first)
{
	(void)first;
	return churn(100000);
}
