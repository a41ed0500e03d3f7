// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "record/burst/sandbox.h"

/* Calls may fail, which costs a recording at most. They must not kill. */
static void make_our_calls(void)
{
	const struct timespec no_time = { 0 };
	size_t size = sysconf(_SC_PAGESIZE);
	int fd = memfd_create("trial", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
	struct sigevent event = { .sigev_notify = SIGEV_NONE };
	uint64_t no_signals = 0;
	uint32_t word = 0;
	int timer = 0;

	close(fd);
	madvise(memory, size, MADV_DONTFORK);
	madvise(memory, size, MADV_DONTDUMP);
	mprotect(memory, size, PROT_READ | PROT_WRITE);
	munmap(memory, size);
	shmat(-1, NULL, SHM_EXEC);
	syscall(SYS_futex, &word, FUTEX_WAKE, 1);
	syscall(SYS_futex, &word, FUTEX_WAIT, 1, &no_time);
	syscall(SYS_getpid);
	syscall(SYS_gettid);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, NULL, 8);
	syscall(SYS_rt_sigtimedwait, &no_signals, NULL, &no_time, 8);
	syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer);
	syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){ 0 }, NULL);
	syscall(SYS_timer_delete, timer);
}

static bool survives_trial(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		make_our_calls();
		_exit(0);
	}
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

/* The oldest ancestor with as many filters: the one that installed them. */
static pid_t filter_origin(struct proc_status status)
{
	struct proc_status parent;

	while (status.parent && proc_status(status.parent, &parent) &&
	       parent.seccomp_filters == status.seccomp_filters)
		status = parent;
	return status.pid;
}

bool sandbox_is_harmless(const struct proc_status *target, bool inherited)
{
	struct proc_status own;

	return proc_status(getpid(), &own) &&
	       own.seccomp_filters == target->seccomp_filters &&
	       (inherited || filter_origin(own) == filter_origin(*target)) &&
	       survives_trial();
}
