// SPDX-License-Identifier: GPL-2.0
/*
 * The registers are only stored, never changed, so this needs no
 * kernel_fpu_begin(): it needs the user's values to be in them.
 */
#include <linux/sched.h>
#include <linux/string.h>

#include <asm/cpufeature.h>

#include "step_vectors.h"

#define VEX3 0xc4
#define EVEX 0x62
#define MAP_0F38 2

/* clang-format off */
#define STORE(insn, reg, n)						\
	case n:								\
		asm volatile(insn " %%" reg #n ", (%0)" :: "r"(to) : "memory"); \
		break;
#define STORE_8(insn, reg, a, b, c, d, e, f, g, h)			\
	STORE(insn, reg, a) STORE(insn, reg, b) STORE(insn, reg, c)	\
	STORE(insn, reg, d) STORE(insn, reg, e) STORE(insn, reg, f)	\
	STORE(insn, reg, g) STORE(insn, reg, h)

static void store_ymm(u8 *to, unsigned int number)
{
	switch (number) {
	STORE_8("vmovdqu", "ymm", 0, 1, 2, 3, 4, 5, 6, 7)
	STORE_8("vmovdqu", "ymm", 8, 9, 10, 11, 12, 13, 14, 15)
	}
}

static void store_zmm(u8 *to, unsigned int number)
{
	switch (number) {
	STORE_8("vmovdqu64", "zmm", 0, 1, 2, 3, 4, 5, 6, 7)
	STORE_8("vmovdqu64", "zmm", 8, 9, 10, 11, 12, 13, 14, 15)
	STORE_8("vmovdqu64", "zmm", 16, 17, 18, 19, 20, 21, 22, 23)
	STORE_8("vmovdqu64", "zmm", 24, 25, 26, 27, 28, 29, 30, 31)
	}
}

static void store_opmask(u8 *to, unsigned int number)
{
	switch (number) {
	STORE_8("kmovq", "k", 0, 1, 2, 3, 4, 5, 6, 7)
	}
}
/* clang-format on */

static bool is_gather_or_scatter(u8 opcode)
{
	return (opcode >= 0x90 && opcode <= 0x93) ||
	       (opcode >= 0xa0 && opcode <= 0xa3);
}

static bool is_masked_move(u8 opcode)
{
	return (opcode >= 0x2c && opcode <= 0x2f) || opcode == 0x8c ||
	       opcode == 0x8e;
}

/* The prefixes keep their register bits inverted. */
static unsigned int index_register(u8 first_payload, u8 sib)
{
	return (sib >> 3 & 7) | (first_payload & 0x40 ? 0 : 8);
}

/* C4, two bytes of payload, opcode, ModRM, SIB. */
static bool read_for_vex(struct memsamp_step_vectors *vectors, const u8 *code,
			 size_t size)
{
	bool gathers;

	if (size < 5 || (code[1] & 0x1f) != MAP_0F38 ||
	    !boot_cpu_has(X86_FEATURE_AVX))
		return false;
	gathers = size >= 6 && is_gather_or_scatter(code[3]);
	if (!gathers && !is_masked_move(code[3]))
		return false;
	memset(vectors, 0, sizeof(*vectors));
	store_ymm(vectors->mask, ~code[2] >> 3 & 15);
	if (gathers)
		store_ymm(vectors->index, index_register(code[1], code[5]));
	return true;
}

/* 62, three bytes of payload, opcode, ModRM, SIB. */
static bool read_for_evex(struct memsamp_step_vectors *vectors, const u8 *code,
			  size_t size)
{
	if (size < 6 || !(code[3] & 7) || code[5] >> 6 == 3 ||
	    !boot_cpu_has(X86_FEATURE_AVX512BW))
		return false;
	memset(vectors, 0, sizeof(*vectors));
	store_opmask(vectors->mask, code[3] & 7);
	if (size >= 7 && (code[1] & 7) == MAP_0F38 &&
	    is_gather_or_scatter(code[4]))
		store_zmm(vectors->index, index_register(code[1], code[6]) |
						  (code[3] & 8 ? 0 : 16));
	return true;
}

bool memsamp_step_read_vectors(struct memsamp_step_vectors *vectors,
			       const u8 *opcode, size_t size)
{
	if (test_thread_flag(TIF_NEED_FPU_LOAD))
		return false;
	if (*opcode == VEX3)
		return read_for_vex(vectors, opcode, size);
	return *opcode == EVEX && read_for_evex(vectors, opcode, size);
}
