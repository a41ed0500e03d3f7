// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <linux/capability.h>

#include "system.h"
#include "tap.h"

pid_t spawn(void (*work)(void))
{
	pid_t child = fork();

	require(child >= 0);
	if (child)
		return child;
	/* An inherited device would keep its session alive. */
	closefrom(STDERR_FILENO + 1);
	work();
	_exit(1);
}

void spin(void)
{
	static volatile uint64_t cells[512];

	for (uint64_t i = 0;; i++)
		cells[i % 512] += i;
}

void end_process(pid_t pid)
{
	require(!kill(pid, SIGKILL) && waitpid(pid, NULL, 0) == pid);
}

void pin(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	require(!sched_setaffinity(pid, sizeof(set), &set));
}

uint64_t cpu_time_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	require(!clock_getcpuclockid(pid, &clock));
	require(!clock_gettime(clock, &time));
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

void let_run(pid_t pid, unsigned int ms)
{
	uint64_t until = cpu_time_ns(pid) + ms * 1000000ULL;

	require(eventually(cpu_time_ns(pid) >= until));
}

void use_capabilities(uint64_t capabilities)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3,
	};
	struct __user_cap_data_struct sets[2];

	require(!syscall(SYS_capget, &header, sets));
	sets[0].effective = sets[0].permitted & capabilities;
	sets[1].effective = sets[1].permitted & capabilities >> 32;
	require(!syscall(SYS_capset, &header, sets));
}

void become(uid_t user, uint64_t capabilities)
{
	require(!prctl(PR_SET_KEEPCAPS, capabilities != 0));
	require(!setgroups(0, NULL) && !setresgid(user, user, user) &&
		!setresuid(user, user, user));
	use_capabilities(capabilities);
	require(!prctl(PR_SET_DUMPABLE, 1));
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	require(fd >= 0 && write(fd, text, strlen(text)) > 0);
	close(fd);
}

long long read_number(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	char line[256];

	require(file);
	do
		require(fgets(line, sizeof(line), file));
	while (strncmp(line, key, strlen(key)) != 0);
	fclose(file);
	return atoll(line + strlen(key));
}

int load_module(void)
{
	const char *path = getenv("MODULE");
	int fd = path ? open(path, O_RDONLY) : -1;
	int err;

	require(fd >= 0);
	err = syscall(SYS_finit_module, fd, "", 0) ? -errno : 0;
	close(fd);
	return err;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "memsamp", O_NONBLOCK) ? -errno : 0;
}
