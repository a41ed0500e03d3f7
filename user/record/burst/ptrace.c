// SPDX-License-Identifier: GPL-2.0
#include <linux/audit.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/burst/ptrace.h"
#include "util/clock.h"
#include "x86/access.h"

#define ANY_CHANGE (WEXITED | WSTOPPED | __WALL | __WNOTHREAD | WNOHANG)

long ptrace_call(int request, pid_t tid, uint64_t address, uint64_t data)
{
	return syscall(SYS_ptrace, request, tid, address, data);
}

bool ptrace_peek_stop(pid_t tid, struct stop *stop)
{
	siginfo_t info = { 0 };

	if (waitid(tid ? P_PID : P_ALL, tid, &info, ANY_CHANGE | WNOWAIT))
		return false;
	*stop = (struct stop){
		.tid = info.si_pid,
		.gone = info.si_code != CLD_TRAPPED &&
			info.si_code != CLD_STOPPED,
		.signal = info.si_status & 0xff,
		.event = info.si_status >> 8,
	};
	return true;
}

bool ptrace_await_stop(pid_t tid, struct stop *stop)
{
	uint64_t deadline_ns = now_ns() + 10 * NS_PER_MS;
	struct proc_status status;

	while (ptrace_peek_stop(tid, stop)) {
		if (stop->tid)
			return !stop->gone;
		ptrace_sleep(deadline_ns);
		if (now_ns() < deadline_ns)
			continue;
		/* A dead leader is not reported while it has other threads. */
		if (!proc_status(tid, &status) || !status.has_memory)
			break;
		deadline_ns = now_ns() + 10 * NS_PER_MS;
	}
	return false;
}

void ptrace_consume_stop(pid_t tid)
{
	siginfo_t info;

	waitid(P_PID, tid, &info, ANY_CHANGE);
}

void ptrace_sleep(uint64_t deadline_ns)
{
	uint64_t now = now_ns();
	struct timespec timeout =
		ns_to_timespec(deadline_ns > now ? deadline_ns - now : 0);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigtimedwait(&set, NULL, &timeout);
}

void ptrace_wake(const struct burst *burst)
{
	tgkill(getpid(), burst->tracer_tid, SIGCHLD);
}

bool ptrace_load_regs(struct thread *thread)
{
	thread->regs_changed = false;
	return !ptrace(PTRACE_GETREGS, thread->tid, NULL, &thread->regs);
}

void ptrace_store_regs(struct thread *thread)
{
	if (thread->regs_changed)
		ptrace(PTRACE_SETREGS, thread->tid, NULL, &thread->regs);
	thread->regs_changed = false;
}

void ptrace_interrupt(struct thread *thread)
{
	thread->interrupted = true;
	ptrace_call(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

void ptrace_resume(struct thread *thread, bool watch, int signal)
{
	ptrace_store_regs(thread);
	thread->watched = watch;
	thread->in_syscall &= watch;
	ptrace_call(watch ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid, 0,
		    signal);
}

bool ptrace_in_i386_call(const struct thread *thread)
{
	struct __ptrace_syscall_info info;

	return ptrace_call(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof(info),
			   (uintptr_t)&info) > 0 &&
	       info.arch == AUDIT_ARCH_I386;
}

unsigned long long *regs_field(struct user_regs_struct *regs, enum x86_reg reg)
{
	unsigned long long *const fields[] = {
		&regs->rax, &regs->rcx, &regs->rdx, &regs->rbx,
		&regs->rsp, &regs->rbp, &regs->rsi, &regs->rdi,
		&regs->r8,  &regs->r9,	&regs->r10, &regs->r11,
		&regs->r12, &regs->r13, &regs->r14, &regs->r15,
	};

	return fields[reg];
}

unsigned long long *regs_argument(struct user_regs_struct *regs,
				  unsigned int index)
{
	static const uint8_t order[SYSCALL_ARGUMENTS] = { RDI, RSI, RDX,
							  R10, R8,  R9 };

	return regs_field(regs, order[index]);
}

bool regs_will_restart(const struct user_regs_struct *regs)
{
	long error = -(long)regs->rax;

	return regs_show_syscall(regs) &&
	       (error == ERESTARTSYS || error == ERESTARTNOINTR ||
		error == ERESTARTNOHAND || error == ERESTART_RESTARTBLOCK);
}
