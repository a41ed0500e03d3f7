// SPDX-License-Identifier: GPL-2.0
/* Dies in the way that the argument names. */
#include <signal.h>
#include <stdlib.h>

#include "harness.h"

uint64_t workload_round(bool first)
{
	static int *volatile nowhere;

	(void)first;
	churn(10000000);
	if (has_option("fault"))
		*nowhere = 1; /* NOLINT: the fault is the point */
	if (has_option("abort"))
		abort();
	raise(SIGKILL);
	return 0;
}
