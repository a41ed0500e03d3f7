// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into a single-threaded benchmark that times itself, this makes
 * every clock count CPU time, so that other work on the machine matters less.
 */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time)
{
	(void)clock;
	return syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, time);
}
