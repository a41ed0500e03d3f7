// SPDX-License-Identifier: GPL-2.0
/* Returns its effective user.  With "undumpable" it forbids tracing. */
#include <sys/prctl.h>
#include <unistd.h>

#include "harness.h"

uint64_t workload_round(bool first)
{
	if (first && has_option("undumpable"))
		require(!prctl(PR_SET_DUMPABLE, 0));
	churn(100000);
	return geteuid();
}
