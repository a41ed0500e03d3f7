// SPDX-License-Identifier: GPL-2.0
/* Registers used and defined, against the instruction set's manual. */
#include "assembled.h"
#include "scratch_trace.h"
#include "x86/registers.h"

#define BIT(number) ((__uint128_t)1 << (number))
#define A BIT(0)
#define D BIT(1)
#define C BIT(2)
#define B BIT(3)
#define SI BIT(4)
#define DI BIT(5)
#define BP BIT(6)
#define SP BIT(7)
#define XMM(n) BIT(17 + (n))
#define FLAGS BIT(49)

static __uint128_t whole(const uint64_t set[2])
{
	return (__uint128_t)set[1] << 64 | set[0];
}

static void expect(const char *text, struct x86_insn insn, __uint128_t values,
		   __uint128_t address, __uint128_t defines)
{
	struct mst_instruction got = x86_instruction_of(&insn);

	ck_assert_uint_eq(got.length, insn.length);
	ck_assert_msg(whole(got.uses) == (values | address), "uses: %s", text);
	ck_assert_msg(whole(got.address_uses) == address, "address: %s", text);
	ck_assert_msg(whole(got.defines) == defines, "defines: %s", text);
}

#define EXPECT(text, ...) expect(text, ASSEMBLE(text), __VA_ARGS__)

START_TEST(addresses_are_told_from_values)
{
	EXPECT("mov 8(%%rsi,%%r9,4), %%edx", 0, SI | BIT(9), D);
	EXPECT("add %%rbx, (%%rcx)", B, C, FLAGS);
	EXPECT("lea (%%rdi,%%rbp), %%r15", DI | BP, 0, BIT(15));
	EXPECT("mov 16(%%rip), %%rax", 0, 0, A);
	EXPECT("nopl (%%rax,%%rax)", 0, 0, 0);
	EXPECT("prefetcht0 (%%rax)", A, 0, 0);
	EXPECT("bt %%rdx, (%%rsi)", 0, D | SI, FLAGS);
	EXPECT("xlat", 0, A | B, A);
	EXPECT("vgatherdpd %%ymm0, (%%rax,%%xmm1,8), %%ymm2", XMM(0) | XMM(2),
	       A | XMM(1), XMM(0) | XMM(2));
}
END_TEST

START_TEST(partial_writes_keep_the_old_value)
{
	EXPECT("mov (%%rsi), %%ah", A, SI, A);
	EXPECT("movzbl (%%rsi), %%eax", 0, SI, A);
	EXPECT("sete %%sil", FLAGS | SI, 0, SI);
	EXPECT("cmovl %%rcx, %%rbx", FLAGS | C | B, 0, B);
	EXPECT("movsd (%%rax), %%xmm3", 0, A, XMM(3));
	EXPECT("movss (%%rax), %%xmm3", 0, A, XMM(3));
	EXPECT("movq (%%rax), %%xmm3", 0, A, XMM(3));
	EXPECT("movd %%eax, %%xmm3", A, 0, XMM(3));
	EXPECT("movhps (%%rax), %%xmm3", XMM(3), A, XMM(3));
	EXPECT("vmovapd %%zmm1, %%zmm16", XMM(1), 0, BIT(67));
	EXPECT("vmovapd %%zmm1, %%zmm2%{%%k1%}", XMM(1) | XMM(2) | BIT(119), 0,
	       XMM(2));
}
END_TEST

START_TEST(idioms_use_nothing)
{
	EXPECT("xor %%eax, %%eax", 0, 0, A | FLAGS);
	EXPECT("xor %%al, %%al", A, 0, A | FLAGS);
	EXPECT("xor %%ebx, %%eax", A | B, 0, A | FLAGS);
	EXPECT("sbb %%ecx, %%ecx", FLAGS, 0, C | FLAGS);
	EXPECT("pxor %%xmm4, %%xmm4", 0, 0, XMM(4));
	EXPECT("vxorps %%xmm1, %%xmm1, %%xmm2", 0, 0, XMM(2));
	EXPECT("vpxord %%zmm1, %%zmm1, %%zmm1", 0, 0, XMM(1));
}
END_TEST

START_TEST(stepped_pointers_are_not_defined)
{
	EXPECT("push %%rbx", B, SP, 0);
	EXPECT("pop %%rbx", 0, SP, B);
	EXPECT("ret", 0, SP, 0);
	EXPECT("call *%%rax", A, SP, 0);
	EXPECT("leave", 0, BP, BP);
	EXPECT("rep movsb", 0, SI | DI, 0);
	EXPECT("lodsq", 0, SI, A);
	EXPECT("sub $8, %%rsp", SP, 0, SP | FLAGS);
	EXPECT("jne .", FLAGS, 0, 0);
	EXPECT("div %%rcx", A | D | C, 0, A | D | FLAGS);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("x86_registers");

	tcase_add_test(tests, addresses_are_told_from_values);
	tcase_add_test(tests, partial_writes_keep_the_old_value);
	tcase_add_test(tests, idioms_use_nothing);
	tcase_add_test(tests, stepped_pointers_are_not_defined);
	return run_tests("x86_registers", tests);
}
