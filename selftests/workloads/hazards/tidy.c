// SPDX-License-Identifier: GPL-2.0
/* Must have no descriptor or child that it did not make, as a daemon expects. */
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define NR_DESCRIPTORS 1024

uint64_t workload_round(bool first)
{
	for (int fd = STDERR_FILENO + 1; fd < NR_DESCRIPTORS; fd++) {
		if (first)
			close(fd);
		require(fcntl(fd, F_GETFD) < 0);
	}
	require(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
	return churn(500000);
}
