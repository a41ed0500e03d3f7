// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "record/burst/context.h"
#include "record/burst/ptrace.h"
#include "record/burst/region.h"
#include "record/burst/repair.h"
#include "record/burst/space.h"
#include "util/alloc.h"
#include "util/clock.h"

enum timeout_kind {
	TIMEOUT_NONE,
	TIMEOUT_MS,
	TIMEOUT_TIMESPEC,
	TIMEOUT_RECEIVE, /* the socket's */
	TIMEOUT_SEND,
};

/* The calls that give EINTR even with no handler, and are safe to repeat. */
static const struct sleeper {
	short number;
	uint8_t timeout;
	uint8_t argument; /* that gives the timeout, or the socket */
	short timed_out; /* its result then */
} sleepers[] = {
	{ SYS_epoll_wait, TIMEOUT_MS, 3, 0 },
	{ SYS_epoll_pwait, TIMEOUT_MS, 3, 0 },
	{ SYS_epoll_pwait2, TIMEOUT_TIMESPEC, 3, 0 },
	{ SYS_rt_sigtimedwait, TIMEOUT_TIMESPEC, 2, -EAGAIN },
	{ SYS_semtimedop, TIMEOUT_TIMESPEC, 3, -EAGAIN },
	{ SYS_io_getevents, TIMEOUT_TIMESPEC, 4, 0 },
	{ SYS_semop, TIMEOUT_NONE, 0, 0 },
	{ SYS_io_uring_enter, TIMEOUT_NONE, 0, 0 },
	{ SYS_read, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_readv, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_recvfrom, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_recvmsg, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_recvmmsg, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_accept, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_accept4, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_write, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_writev, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_sendto, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_sendmsg, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_sendmmsg, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_sendfile, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_preadv2, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_pwritev2, TIMEOUT_SEND, 0, -EAGAIN },
	{ SYS_splice, TIMEOUT_RECEIVE, 0, -EAGAIN },
	{ SYS_connect, TIMEOUT_SEND, 0, -EINPROGRESS },
};

static const struct sleeper *find_sleeper(long number)
{
	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++)
		if (sleepers[i].number == number)
			return &sleepers[i];
	return NULL;
}

static struct stat describe_fd(pid_t tid, uint64_t fd)
{
	struct stat status = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, (int)fd);
	stat(path, &status);
	return status;
}

bool repair_is_perfect(pid_t tid, const struct proc_sleep *sleep)
{
	switch (sleep->syscall) {
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_restart_syscall:
	case SYS_poll:
	case SYS_ppoll:
	case SYS_select:
	case SYS_pselect6:
	case SYS_wait4:
	case SYS_waitid:
	case SYS_pause:
	case SYS_rt_sigsuspend:
		return true;
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
		return (int)sleep->args[3] < 0;
	case SYS_rt_sigtimedwait:
		return !sleep->args[2];
	case SYS_read:
		return S_ISFIFO(describe_fd(tid, sleep->args[0]).st_mode);
	default:
		return false;
	}
}

static bool get_socket_option(const struct thread *thread, uint64_t socket,
			      int name, void *value, socklen_t size)
{
	int process = -1, fd = -1;
	bool found;

	/* Closing a copy of another kind of file could flush it. */
	if (S_ISSOCK(describe_fd(thread->tid, socket).st_mode))
		process = (int)syscall(SYS_pidfd_open, thread->pid, 0);
	if (process < 0)
		return false;
	fd = (int)syscall(SYS_pidfd_getfd, process, (int)socket, 0);
	found = fd >= 0 && !getsockopt(fd, SOL_SOCKET, name, value, &size);
	if (fd >= 0)
		close(fd);
	close(process);
	return found;
}

static bool read_target(const struct thread *thread, uint64_t address,
			void *buffer, size_t size)
{
	return thread->space->opened &&
	       proc_read(thread->space->image.memory_fd, address, buffer, size);
}

static uint64_t duration_ns(uint64_t seconds, uint64_t ns)
{
	return seconds < UINT32_MAX ? seconds * NS_PER_S + ns : NEVER;
}

/* @value is the argument that the sleeper names. */
static uint64_t timeout_of(const struct thread *thread,
			   const struct sleeper *sleeper, uint64_t value)
{
	struct timespec spec;
	struct timeval val;

	switch (sleeper->timeout) {
	case TIMEOUT_MS:
		return (int)value < 0 ? NEVER : (int)value * NS_PER_MS;
	case TIMEOUT_TIMESPEC:
		return value && read_target(thread, value, &spec,
					    sizeof(spec)) ?
			       duration_ns(spec.tv_sec, spec.tv_nsec) :
			       NEVER;
	case TIMEOUT_RECEIVE:
	case TIMEOUT_SEND:
		if (!get_socket_option(thread, value,
				       sleeper->timeout == TIMEOUT_SEND ?
					       SO_SNDTIMEO :
					       SO_RCVTIMEO,
				       &val, sizeof(val)) ||
		    (!val.tv_sec && !val.tv_usec))
			return NEVER;
		return duration_ns(val.tv_sec, val.tv_usec * NS_PER_US);
	default:
		return NEVER;
	}
}

bool repair_is_possible(const struct thread *thread,
			const struct proc_sleep *sleep)
{
	const struct sleeper *sleeper = find_sleeper(sleep->syscall);

	switch (sleep->syscall) {
	case SYS_splice:
	case SYS_vmsplice:
	case SYS_pwritev2:
	case SYS_sendmmsg:
	case SYS_recvmmsg:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
		return false;
	default:
		return !sleeper ||
		       timeout_of(thread, sleeper,
				  sleep->args[sleeper->argument]) == NEVER;
	}
}

/* A repeated call starts its timeout anew, so the tracer ends it in time. */
static void restart(struct thread *thread, const struct sleeper *sleeper)
{
	uint64_t now = now_ns();

	if (thread->timeout_ns == NEVER) {
		uint64_t timeout = timeout_of(
			thread, sleeper,
			*regs_argument(&thread->regs, sleeper->argument));

		if (timeout != NEVER)
			thread->timeout_ns =
				(thread->syscall_ns ? thread->syscall_ns :
						      now) +
				timeout;
	}
	thread->regs.rax = -ERESTARTNOHAND;
	if (now >= thread->timeout_ns) {
		thread->regs.rax = sleeper->timed_out;
		thread->timeout_ns = NEVER;
	}
	thread->regs_changed = true;
	ptrace_store_regs(thread);
}

/* The arguments of a call that transfers what a short one left. */
struct remainder {
	struct user_regs_struct regs;
	struct msghdr message;
	struct iovec vectors[IOV_MAX];
	size_t first, count;
};

static bool advance(struct user_regs_struct *regs, enum x86_reg buffer,
		    enum x86_reg length)
{
	if (regs->rax >= *regs_field(regs, length))
		return false;
	*regs_field(regs, length) -= regs->rax;
	if (buffer != NO_REG)
		*regs_field(regs, buffer) += regs->rax;
	return true;
}

static bool advance_vectors(const struct thread *thread, struct remainder *rest,
			    uint64_t address, size_t count)
{
	size_t done = thread->regs.rax;
	struct iovec *vector = rest->vectors;

	if (count > IOV_MAX ||
	    !read_target(thread, address, vector, count * sizeof(*vector)))
		return false;
	for (; count && done >= vector->iov_len; vector++, count--)
		done -= vector->iov_len;
	if (!count)
		return false;
	vector->iov_base = (char *)vector->iov_base + done;
	vector->iov_len -= done;
	rest->first = vector - rest->vectors;
	rest->count = count;
	return true;
}

static bool advance_message(const struct thread *thread, struct remainder *rest)
{
	return read_target(thread, thread->regs.rsi, &rest->message,
			   sizeof(rest->message)) &&
	       advance_vectors(thread, rest, (uintptr_t)rest->message.msg_iov,
			       rest->message.msg_iovlen);
}

static bool waits_for_all(const struct thread *thread, uint64_t flags)
{
	int type;

	return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
	       get_socket_option(thread, thread->regs.rdi, SO_TYPE, &type,
				 sizeof(type)) &&
	       type == SOCK_STREAM;
}

/* Only a signal makes these short; to a file, only a full disk does. */
static bool find_remainder(const struct thread *thread, struct remainder *rest)
{
	struct user_regs_struct *regs = &rest->regs;
	struct stat file;

	*regs = thread->regs;
	rest->count = 0;
	switch (regs->orig_rax) {
	case SYS_write:
	case SYS_sendto:
		return advance(regs, RSI, RDX) &&
		       !S_ISREG(describe_fd(thread->tid, regs->rdi).st_mode);
	case SYS_writev:
		return advance_vectors(thread, rest, regs->rsi, regs->rdx) &&
		       !S_ISREG(describe_fd(thread->tid, regs->rdi).st_mode);
	case SYS_sendmsg:
		return advance_message(thread, rest);
	case SYS_recvmsg:
		return waits_for_all(thread, regs->rdx) &&
		       advance_message(thread, rest) &&
		       !rest->message.msg_control;
	case SYS_sendfile:
		return advance(regs, NO_REG, R10) &&
		       S_ISREG(describe_fd(thread->tid, regs->rsi).st_mode);
	case SYS_getrandom:
		return advance(regs, RDI, RSI);
	case SYS_recvfrom:
		return advance(regs, RSI, RDX) &&
		       waits_for_all(thread, regs->r10);
	case SYS_read:
		if (!advance(regs, RSI, RDX))
			return false;
		/* /dev/zero and /dev/urandom, but not /dev/kmsg. */
		file = describe_fd(thread->tid, regs->rdi);
		return S_ISCHR(file.st_mode) &&
		       major(file.st_rdev) == MEM_MAJOR &&
		       minor(file.st_rdev) <= 9;
	default:
		return false;
	}
}

/* The log is not in use meanwhile, and holds the vectors. */
static void place_vectors(struct thread *thread, struct remainder *rest)
{
	uint64_t vectors =
		thread->slot_address + offsetof(struct slot, log_base);
	struct iovec *copy = (struct iovec *)thread->slot->log_base;

	for (size_t i = 0; i < rest->count; i++)
		copy[i] = rest->vectors[rest->first + i];
	if (rest->regs.orig_rax == SYS_writev) {
		rest->regs.rsi = vectors;
		rest->regs.rdx = rest->count;
		return;
	}
	/* Ancillary data went with the first part. */
	*(struct msghdr *)thread->slot->log_index = (struct msghdr){
		.msg_iov = (struct iovec *)vectors,
		.msg_iovlen = rest->count,
	};
	rest->regs.rsi =
		thread->slot_address + offsetof(struct slot, log_index);
}

static bool finish_transfer(struct thread *thread)
{
	struct user_regs_struct *regs = &thread->regs;
	struct remainder rest;

	if (!find_remainder(thread, &rest))
		return false;
	if (!space_inspect(thread) || !space_equip(thread) ||
	    !region_may_set_gs(thread)) {
		sink_warn(
			burst_of(thread)->sink,
			"tracing cut short a read or write of thread %d, as a signal could have",
			thread->tid);
		return false;
	}
	if (rest.count)
		place_vectors(thread, &rest);
	thread->syscall = (long)regs->orig_rax;
	context_enter(thread, runtime_finish);
	thread->slot->place = PLACE_SYSCALL;
	regs->rax = regs->orig_rax;
	regs->rdi = rest.regs.rdi;
	regs->rsi = rest.regs.rsi;
	regs->rdx = rest.regs.rdx;
	regs->r10 = rest.regs.r10;
	return true;
}

bool repair_may_apply(const struct thread *thread)
{
	long number = (long)thread->regs.orig_rax;
	long result = (long)thread->regs.rax;

	return (result == -EINTR || result > 0) &&
	       (find_sleeper(number) || number == SYS_getrandom) &&
	       !ptrace_in_i386_call(thread);
}

bool repair_syscall(struct thread *thread)
{
	const struct sleeper *sleeper =
		find_sleeper((long)thread->regs.orig_rax);

	if (!repair_may_apply(thread))
		return false;
	/* It may be the thread's first stop, and arguments must be read. */
	if (!thread->space->opened)
		space_inspect(thread);
	if ((long)thread->regs.rax != -EINTR)
		return finish_transfer(thread);
	if (sleeper)
		restart(thread, sleeper);
	return false;
}
