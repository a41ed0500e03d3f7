// SPDX-License-Identifier: GPL-2.0
/*
 * RIP-relative operands that no copy of the code can reach together: link with
 * the section .far almost 2 GB from the rest.
 */
#include "harness.h"

static uint64_t far[4] __attribute__((section(".far"), aligned(16)));
static uint64_t near;

static uint64_t triple(uint64_t value)
{
	return 3 * value;
}

uint64_t workload_round(bool first)
{
	static uint64_t (*volatile far_call)(uint64_t)
		__attribute__((section(".far")));

	if (first)
		require((uintptr_t)far - (uintptr_t)&near > 0x70000000);
	far_call = triple;
	near = far[0] = far[1] = far[2] = 0;
	for (int i = 0; i < 20000; i++) {
		uint64_t a = far[0], d = far[1];

		/* These leave a translator few registers to borrow. */
		asm volatile("cmpxchg16b %0\n"
			     "addl $0x12345, %1\n"
			     "add %%ah, %1\n"
			     "mov %1, %%r11\n"
			     "imul $7, %1, %%r10\n"
			     "xor %%r10, %%r11\n"
			     "add %%r11, %2\n"
			     : "+m"(far[0]), "+m"(far[2]), "+m"(near), "+a"(a),
			       "+d"(d)
			     : "b"(near), "c"(a + i)
			     : "r10", "r11", "cc", "memory");
		near = far_call(near) + d;
	}
	return near;
}
