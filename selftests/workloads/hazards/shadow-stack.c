// SPDX-License-Identifier: GPL-2.0
/* Calls and returns under a shadow stack, which an emulated call would break. */
#include <sys/syscall.h>

#include "harness.h"

#define ARCH_SHSTK_ENABLE 0x5001
#define ARCH_SHSTK_DISABLE 0x5002
#define ARCH_SHSTK_SHSTK 1L

/* Inline, since a function that turns it on could not return. */
static inline __attribute__((always_inline)) long shadow_stack(long request)
{
	long result = SYS_arch_prctl;

	asm volatile("syscall"
		     : "+a"(result)
		     : "D"(request), "S"(ARCH_SHSTK_SHSTK)
		     : "rcx", "r11", "memory");
	return result;
}

uint64_t workload_round(bool first)
{
	uint64_t sum = 0;

	(void)first;
	if (shadow_stack(ARCH_SHSTK_ENABLE))
		skip("the CPU or the kernel has no user shadow stacks");
	for (int i = 0; i < 50000; i++)
		sum += churn(100);
	require(!shadow_stack(ARCH_SHSTK_DISABLE));
	return sum;
}
