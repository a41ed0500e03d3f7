// SPDX-License-Identifier: GPL-2.0
/* Stops and continues a busy child, which must stand still in between. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static volatile struct {
	uint64_t progress;
	bool finish;
} * shared;

static void await_progress(void)
{
	uint64_t before = shared->progress;

	while (shared->progress < before + 100)
		usleep(200);
}

static void stop_and_continue(pid_t child)
{
	uint64_t progress;
	int status;

	require(!kill(child, SIGSTOP));
	require(waitpid(child, &status, WUNTRACED) == child);
	require(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
	progress = shared->progress;
	usleep(5000);
	require(shared->progress == progress);
	require(!kill(child, SIGCONT));
	require(waitpid(child, &status, WCONTINUED) == child);
	require(WIFCONTINUED(status));
}

uint64_t workload_round(bool first)
{
	pid_t child;

	if (first)
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(shared != MAP_FAILED);
	shared->finish = false;
	child = fork();
	if (!child) {
		uint64_t expected = churn(5000);

		for (; !shared->finish; shared->progress++)
			require(churn(5000) == expected);
		_exit(0);
	}
	for (int i = 0; i < 4; i++) {
		await_progress();
		stop_and_continue(child);
	}
	shared->finish = true;
	reap(child);
	return 0;
}
