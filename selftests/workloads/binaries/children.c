// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves all the work to children, made by the means that the argument names:
 * fork, vfork, posix_spawn, or thread-exec (exec from a thread that is not the
 * leader).
 */
#include <pthread.h>
#include <spawn.h>
#include <unistd.h>

#include "harness.h"

#define STEPS 1500000

static char *const again[] = { "/proc/self/exe", "child", NULL };

__attribute__((noreturn)) static void be_child(void)
{
	_exit(churn(STEPS) == 0);
}

static void *exec_again(void *unused)
{
	(void)unused;
	execv(again[0], again);
	_exit(127);
}

static pid_t start_child(void)
{
	pthread_t thread;
	pid_t child;

	if (has_option("posix_spawn")) {
		require(!posix_spawn(&child, again[0], NULL, NULL, again,
				     environ));
		return child;
	}
	if (has_option("vfork")) {
		child = vfork(); /* NOLINT: vfork is what is tested */
		if (!child) {
			execv(again[0], again);
			_exit(127);
		}
		return child;
	}
	child = fork();
	if (child)
		return child;
	if (has_option("fork"))
		be_child();
	require(!pthread_create(&thread, NULL, exec_again, NULL));
	for (;;)
		pause();
}

uint64_t workload_round(bool first)
{
	(void)first;
	if (has_option("child"))
		be_child();
	reap(start_child());
	return 0;
}
