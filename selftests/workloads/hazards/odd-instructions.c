// SPDX-License-Identifier: GPL-2.0
/* Instructions that a translator may leave alone; the argument picks one. */
#include <cpuid.h>
#include <signal.h>
#include <ucontext.h>

#include "harness.h"

extern const char after_int3[];
static volatile sig_atomic_t nr_traps;

static void on_trap(int signal, siginfo_t *info, void *context)
{
	const greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	require(signal == SIGTRAP && info->si_code == SI_KERNEL);
	require(regs[REG_RIP] == (greg_t)after_int3);
	nr_traps++;
}

__attribute__((noinline)) static void breakpoint(void)
{
	struct sigaction action = { .sa_sigaction = on_trap,
				    .sa_flags = SA_SIGINFO };

	nr_traps = 0;
	require(!sigaction(SIGTRAP, &action, NULL));
	churn(5000);
	asm volatile("int3\nafter_int3:" : : : "memory");
	require(nr_traps == 1);
}

static void far_return(void)
{
	asm volatile("lea -128(%%rsp), %%rsp\n"
		     "mov %%cs, %%eax\n"
		     "push %%rax\n"
		     "lea 1f(%%rip), %%rax\n"
		     "push %%rax\n"
		     "lretq\n"
		     "ud2\n"
		     "1: lea 128(%%rsp), %%rsp"
		     :
		     :
		     : "rax", "memory");
}

static void transaction(void)
{
	unsigned int eax, ebx = 0, ecx, edx;
	uint64_t count = 0;

	__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
	if (!(ebx & bit_RTM))
		skip("the CPU has no transactional memory");
	/* Counts once, whether the transaction commits or aborts. */
	asm volatile("xbegin 1f; incq %0; xend; jmp 2f\n"
		     "1: incq %0\n"
		     "2:"
		     : "+m"(count)
		     :
		     : "rax", "cc");
	require(count == 1);
}

uint64_t workload_round(bool first)
{
	(void)first;
	if (has_option("int3"))
		breakpoint();
	if (has_option("far-return"))
		far_return();
	if (has_option("xbegin"))
		transaction();
	return churn(20000);
}
