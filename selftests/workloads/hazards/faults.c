// SPDX-License-Identifier: GPL-2.0
/* Handlers that check every detail of a fault, and go on after it. */
#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

#include "harness.h"

#define BAD 0x1230
/* CF, PF, AF, ZF, SF and OF. No arithmetic sets them all at once. */
#define STATUS_FLAGS 0x8d5

/* Set by provoke(). */
static struct {
	greg_t pc;
	greg_t resume;
	greg_t rsp;
} site;

static siginfo_t seen;
static greg_t seen_pc;
static greg_t seen_rsp;

static void recover(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)signal;
	require(regs[REG_RCX] == 0 && regs[REG_R10] == 10);
	require(regs[REG_R11] == BAD);
	require((regs[REG_EFL] & STATUS_FLAGS) == STATUS_FLAGS);
	seen = *info;
	seen_pc = regs[REG_RIP];
	seen_rsp = regs[REG_RSP];
	regs[REG_RIP] = site.resume;
	regs[REG_RSP] = site.rsp;
}

/* clang-format off */
#define provoke(setup, instruction)					\
	do {								\
		seen.si_signo = 0;					\
		churn(20000);						\
		asm volatile("lea 1f(%%rip), %%rax; mov %%rax, %0\n"	\
			     "lea 2f(%%rip), %%rax; mov %%rax, %1\n"	\
			     "mov %%rsp, %2; xor %%ecx, %%ecx\n"	\
			     "mov $10, %%r10d; mov %3, %%r11d\n"	\
			     "lea -128(%%rsp), %%rsp; pushf\n"		\
			     "orl %4, (%%rsp); popf; mov %2, %%rsp\n"	\
			     setup "\n"					\
			     "1: " instruction "\n2:"			\
			     : "=m"(site.pc), "=m"(site.resume),	\
			       "=m"(site.rsp)				\
			     : "i"(BAD), "i"(STATUS_FLAGS)		\
			     : "rax", "rcx", "rdx", "r10", "r11", "cc",	\
			       "xmm0", "memory");			\
	} while (0)
/* clang-format on */

static bool saw(int signal, greg_t pc, greg_t address, greg_t rsp)
{
	return seen.si_signo == signal && seen_pc == pc &&
	       (greg_t)seen.si_addr == address && seen_rsp == rsp;
}

static void install_handlers(void)
{
	static char spare[1 << 16];
	stack_t stack = { .ss_sp = spare, .ss_size = sizeof(spare) };
	struct sigaction action = { .sa_sigaction = recover,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	require(!sigaltstack(&stack, NULL));
	require(!sigaction(SIGSEGV, &action, NULL));
	require(!sigaction(SIGFPE, &action, NULL));
	require(!sigaction(SIGILL, &action, NULL));
}

/*
 * The instruction begins a loop, as any may begin a window. What it would
 * overwrite, or the code after it would, must still be there when it faults.
 */
#define provoke_in_loop(setup, instruction)                                    \
	provoke(setup, instruction "; cmp %%ecx, %%ecx; jne 1b")

static void fault_before_overwriting(void)
{
	provoke_in_loop("", "mov (%%r11), %%r10");
	require(saw(SIGSEGV, site.pc, BAD, site.rsp));
	provoke_in_loop("", "add %%r10, (%%r11)");
	require(saw(SIGSEGV, site.pc, BAD, site.rsp));
	provoke_in_loop("", "mov 8(%%rcx), %%r11");
	require(saw(SIGSEGV, site.pc, 8, site.rsp));
	provoke_in_loop("", "div %%rcx");
	require(saw(SIGFPE, site.pc, site.pc, site.rsp));
	if (!__builtin_cpu_supports("avx"))
		return;
	provoke_in_loop("pcmpeqd %%xmm0, %%xmm0",
			"vmaskmovps (%%r11), %%xmm0, %%xmm0");
	require(seen.si_signo == SIGSEGV && seen_pc == site.pc);
}

uint64_t workload_round(bool first)
{
	if (first)
		install_handlers();

	provoke("", "mov (%%r11), %%r10");
	require(saw(SIGSEGV, site.pc, BAD, site.rsp));
	provoke("", "add %%r11, (%%r11,%%r10,4)");
	require(saw(SIGSEGV, site.pc, BAD + 40, site.rsp));
	provoke("", "call *(%%r11)");
	require(saw(SIGSEGV, site.pc, BAD, site.rsp));
	provoke("", "jmp *%%r11");
	require(saw(SIGSEGV, BAD, BAD, site.rsp));
	provoke("mov %%r11, %%rsp", "call 2f");
	require(saw(SIGSEGV, site.pc, BAD - 8, BAD));
	provoke("mov %%r11, %%rsp", "ret");
	require(saw(SIGSEGV, site.pc, BAD, BAD));
	provoke("", "div %%rcx");
	require(saw(SIGFPE, site.pc, site.pc, site.rsp));
	provoke("", "ud2");
	require(saw(SIGILL, site.pc, site.pc, site.rsp));
	provoke("", ".byte 0x06"); /* no instruction at all in 64-bit mode */
	require(saw(SIGILL, site.pc, site.pc, site.rsp));
	fault_before_overwriting();
	return 0;
}
