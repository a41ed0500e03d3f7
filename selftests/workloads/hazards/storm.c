// SPDX-License-Identifier: GPL-2.0
/* Takes timer signals faster than ptrace can pass them on. */
#include "harness.h"

static void on_tick(int signal)
{
	(void)signal;
}

uint64_t workload_round(bool first)
{
	if (first)
		start_timer(on_tick, 23);
	return churn(100000);
}
