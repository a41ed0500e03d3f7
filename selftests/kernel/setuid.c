// SPDX-License-Identifier: GPL-2.0
/*
 * CAP_PERFMON samples one's own process, until that gains rights by an exec.
 * Step needs more rights to begin with, so this takes a hardware source.
 *
 * boot: x86-6.1 x86-6.12 --model
 */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/capability.h>

#include "lib/abi.h"
#include "lib/system.h"
#include "lib/tap.h"

#define USER 1000

static const char *self;
static int source;

static void exec_self(int signal)
{
	(void)signal;
	execl(self, self, "spin", NULL);
}

static bool runs_as_root(pid_t pid)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	return !stat(path, &status) && status.st_uid == 0;
}

static void sample_own_child(void)
{
	struct session session;
	uint64_t sampled_ns;
	pid_t target;

	become(USER, 1ULL << CAP_PERFMON);
	signal(SIGUSR1, exec_self);
	target = spawn(spin);
	if (!check_eq(0, session_start(&session, source, WITH(A(PID, target))),
		      "CAP_PERFMON reaches a process of its own"))
		return;
	check(eventually(session_count(&session, MEMSAMP_COUNT_TARGET_NS)) &&
		      !answer.counts[MEMSAMP_COUNT_DENIED],
	      "and follows it");

	require(!kill(target, SIGUSR1) && eventually(runs_as_root(target)));
	check(eventually(session_count(&session, MEMSAMP_COUNT_DENIED)),
	      "a setuid exec is noticed");
	let_run(target, 50);
	sampled_ns = session_count(&session, MEMSAMP_COUNT_TARGET_NS);
	let_run(target, 200);
	session_stop(&session);
	check_eq(sampled_ns, answer.counts[MEMSAMP_COUNT_TARGET_NS],
		 "and ends the sampling");
}

int main(int argc, char **argv)
{
	if (argc > 1)
		spin();
	source = usable_source(MEMSAMP_SOURCE_STEP);
	if (source < 0)
		skip_all("no hardware source is usable here");
	self = argv[0];
	require(!chmod(self, 04755));
	/* Time is counted when the target leaves its CPU. */
	pin(0, 0);
	in_child(sample_own_child);
	return tap_end();
}
