/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ptrace, used so that the collector may be killed at any moment: it never
 * single-steps or plants a breakpoint, and it leaves each stop unconsumed, so
 * that a signal held there is still delivered.
 */
#ifndef BURST_PTRACE_H
#define BURST_PTRACE_H

#include <signal.h>
#include <sys/ptrace.h>

#include "record/burst/burst.h"

/* The kernel's own results for a call that it will restart. */
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

#define NO_SYSCALL (-1LL)
#define TRAP_FLAG 0x100

struct stop {
	pid_t tid; /* 0 if nothing has happened */
	bool gone;
	int signal; /* STOP_SYSCALL at a system call */
	int event; /* PTRACE_EVENT_*, or 0 */
};

#define STOP_SYSCALL (SIGTRAP | 0x80)

long ptrace_call(int request, pid_t tid, uint64_t address, uint64_t data);

/* Of any thread if @tid is 0. Returns false if there is none to wait for. */
bool ptrace_peek_stop(pid_t tid, struct stop *stop);
/* Returns false if the thread is gone or about to be. */
bool ptrace_await_stop(pid_t tid, struct stop *stop);
void ptrace_consume_stop(pid_t tid);
/* Until a thread may have stopped, ptrace_wake() is called, or @deadline_ns. */
void ptrace_sleep(uint64_t deadline_ns);
void ptrace_wake(const struct burst *burst);

bool ptrace_load_regs(struct thread *thread);
void ptrace_store_regs(struct thread *thread);
void ptrace_interrupt(struct thread *thread);
void ptrace_resume(struct thread *thread, bool watch, int signal);
/* Whether its system call came by int 0x80, whose numbers mean other calls. */
bool ptrace_in_i386_call(const struct thread *thread);

unsigned long long *regs_field(struct user_regs_struct *regs, enum x86_reg reg);
#define SYSCALL_ARGUMENTS 6
unsigned long long *regs_argument(struct user_regs_struct *regs,
				  unsigned int index);
/* On older kernels, an interrupt leaves a negative number other than -1. */
static inline bool regs_show_syscall(const struct user_regs_struct *regs)
{
	return (int)regs->orig_rax >= 0;
}

/* Whether the kernel is about to repeat the system call that just ended. */
bool regs_will_restart(const struct user_regs_struct *regs);

#endif
