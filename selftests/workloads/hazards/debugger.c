// SPDX-License-Identifier: GPL-2.0
/*
 * Traces its own child, which "traceme" has ask for it and "seize" does not,
 * and reads a word of the child's memory. "brisk" leaves out the work between
 * two children.
 */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static volatile long secret;

__attribute__((noreturn)) static void be_debugged(int go)
{
	char byte;

	require(read(go, &byte, 1) == 1);
	if (has_option("traceme"))
		require(!ptrace(PTRACE_TRACEME, 0, 0, 0));
	secret = churn(10000);
	raise(SIGUSR1);
	_exit(0);
}

uint64_t workload_round(bool first)
{
	int go[2], status;
	pid_t child;
	long word;

	(void)first;
	churn(has_option("brisk") ? 1000 : 1000000);
	require(!pipe(go));
	child = fork();
	if (!child)
		be_debugged(go[0]);
	if (has_option("seize"))
		require(!ptrace(PTRACE_SEIZE, child, 0, 0));
	require(write(go[1], "", 1) == 1);
	require(waitpid(child, &status, 0) == child);
	require(WIFSTOPPED(status) && WSTOPSIG(status) == SIGUSR1);
	word = ptrace(PTRACE_PEEKDATA, child, &secret, 0);
	require(!ptrace(PTRACE_CONT, child, 0, 0));
	reap(child);
	require(!close(go[0]) && !close(go[1]));
	return word;
}
