/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * How a workload tells the test build's hardware model about an access, which
 * an emulated CPU does not. See Documentation/reference/testing.md.
 */
#ifndef _UAPI_LINUX_MEMSAMP_MODEL_H
#define _UAPI_LINUX_MEMSAMP_MODEL_H

#include <linux/types.h>

/* Where a planted access finds its data. */
enum memsamp_plant_level {
	MEMSAMP_PLANT_L1,
	MEMSAMP_PLANT_LFB,
	MEMSAMP_PLANT_L2,
	MEMSAMP_PLANT_L3,
	MEMSAMP_PLANT_DRAM,
	MEMSAMP_PLANT_REMOTE, /* another node's memory */
	MEMSAMP_PLANT_LEVELS
};

/* The traits of an access: 7:0 level, 15:8 flags, 31:16 cycles, 47:32 repeats. */
#define MEMSAMP_PLANT(level, cycles) ((__u64)(level) | (__u64)(cycles) << 16)
#define MEMSAMP_PLANT_STORE 0x100ULL
/* Before the access, the thread runs a virtual machine for a moment. */
#define MEMSAMP_PLANT_GUEST 0x200ULL
/* It counts as 1 to 65536 such accesses, for the price of one trap. */
#define MEMSAMP_PLANT_TIMES(times) ((__u64)((times)-1) << 32)

#ifdef __x86_64__
/*
 * "ds ptwrite %rax", with the address in rax and the traits in rdx. The next
 * instruction is the one that the model's records name.
 */
#define MEMSAMP_PLANT_ASM ".byte 0x3e, 0xf3, 0x48, 0x0f, 0xae, 0xe0\n\t"

#define memsamp_plant_load(address, traits)                                    \
	__asm__ volatile(MEMSAMP_PLANT_ASM "movq (%0), %%rcx"                  \
			 :                                                     \
			 : "a"(address), "d"((__u64)(traits))                  \
			 : "rcx", "memory")
/* Overwrites 8 bytes. */
#define memsamp_plant_store(address, traits)                                   \
	__asm__ volatile(MEMSAMP_PLANT_ASM "movq %1, (%0)"                     \
			 :                                                     \
			 : "a"(address), "d"((traits) | MEMSAMP_PLANT_STORE)   \
			 : "memory")
#endif

#ifdef __powerpc64__
/* Likewise "twi 31, r3, 0x4d53", with the address in r3 and the traits in r4. */
#define MEMSAMP_PLANT_TRAP 0x0fe34d53

#define __memsamp_plant(instruction, address, traits)                          \
	do {                                                                   \
		__u64 __at = (__u64)(address), __how = (traits);               \
		register __u64 __r3 __asm__("r3") = __at;                      \
		register __u64 __r4 __asm__("r4") = __how;                     \
		__asm__ volatile(".long %2\n\t" instruction                    \
				 :                                             \
				 : "r"(__r3), "r"(__r4),                       \
				   "i"(MEMSAMP_PLANT_TRAP)                     \
				 : "r5", "memory");                            \
	} while (0)
#define memsamp_plant_load(address, traits)                                    \
	__memsamp_plant("ld 5, 0(3)", address, traits)
#define memsamp_plant_store(address, traits)                                   \
	__memsamp_plant("std 4, 0(3)", address, (traits) | MEMSAMP_PLANT_STORE)
#endif

#endif
