// SPDX-License-Identifier: GPL-2.0
/* The hand-made encodings against Zydis, and what decoding says of hazards. */
#include <Zydis/Zydis.h>

#include "assembled.h"
#include "scratch_trace.h"
#include "util/map.h"
#include "x86/encode.h"

static ZydisDisassembledInstruction disassemble(struct x86_code code,
						uint64_t pc)
{
	ZydisDisassembledInstruction result;

	ck_assert(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64,
						     pc, code.bytes,
						     code.length, &result)));
	ck_assert_uint_eq(result.info.length, code.length);
	return result;
}

static ZydisRegister named(enum x86_reg reg)
{
	return reg == NO_REG ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + reg;
}

START_TEST(every_addressing_form_encodes)
{
	static const int64_t disps[] = { 0, 127, -128, 128, INT32_MIN };

	for (uint64_t seed = 0; seed < 20000; seed++) {
		uint64_t random = mix64(seed + 1);
		enum x86_reg reg = random % 16, base = (random >> 8) % 17;
		enum x86_reg index = (random >> 16) % 17;
		struct x86_mem mem = x86_indexed(
			base, index == RSP ? NO_REG : index,
			1 << (random >> 24) % 4, disps[(random >> 32) % 5]);
		ZydisDisassembledInstruction got =
			disassemble(x86_op_mem(OP_LOAD, reg, mem), 0);

		ck_assert(got.info.mnemonic == ZYDIS_MNEMONIC_MOV &&
			  got.operands[0].reg.value == named(reg) &&
			  got.operands[1].mem.base == named(mem.base) &&
			  got.operands[1].mem.index == named(mem.index) &&
			  got.operands[1].mem.disp.value == mem.disp &&
			  (mem.index == NO_REG ||
			   got.operands[1].mem.scale == mem.scale));
	}
}
END_TEST

static uint64_t address_of(struct x86_code code, uint64_t pc, enum x86_reg base,
			   uint64_t value)
{
	ZydisDisassembledInstruction got = disassemble(code, pc);
	const ZydisDecodedOperand *operand = got.operands;

	while (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		operand++;
	ck_assert_int_eq(operand->mem.index, ZYDIS_REGISTER_NONE);
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		return pc + code.length + operand->mem.disp.value;
	ck_assert_int_eq(operand->mem.base, named(base));
	return value + operand->mem.disp.value;
}

START_TEST(moved_instructions_keep_their_operand)
{
	const struct x86_insn insns[] = {
		ASSEMBLE("movl $7, 0x100(%%rip)"),
		ASSEMBLE("rex.B; add 0x100(%%rip), %%esi"),
		ASSEMBLE("cmpxchg16b 0x100(%%rip)"),
		ASSEMBLE("mulx 0x100(%%rip), %%rsi, %%rdi"),
		ASSEMBLE("vpshufd $1, 0x100(%%rip), %%ymm9"),
		ASSEMBLE("vaddps 0x100(%%rip), %%zmm1, %%zmm22"),
	};
	const struct x86_insn *insn = &insns[_i];
	uint64_t near = ASSEMBLED_PC - (1 << 30), far = UINT64_C(1) << 40;
	uint64_t truth = x86_next_pc(insn) + 0x100;
	enum x86_reg base = x86_free_base(insn);
	struct x86_insn low;

	ck_assert_uint_eq(address_of(x86_relocate(insn, near), near, NO_REG, 0),
			  truth);
	ck_assert_uint_eq(x86_relocate(insn, far).length, 0);
	ck_assert(!(insn->regs_used & REG_BIT(base)));
	ck_assert_uint_eq(address_of(x86_rebase(insn, base), far, base,
				     x86_next_pc(insn)),
			  truth);
	x86_decode(&low, 0x400000, insn->bytes, insn->length);
	ck_assert_uint_eq(address_of(x86_relocate(&low, far), far, NO_REG, 0),
			  x86_next_pc(&low) + 0x100);
}
END_TEST

START_TEST(flags_that_may_survive_are_not_written)
{
	ck_assert_uint_eq(ASSEMBLE("add $1, %%eax").flags_written,
			  X86_STATUS_FLAGS);
	ck_assert_uint_eq(ASSEMBLE("inc %%eax").flags_written & 1, 0);
	ck_assert_uint_eq(ASSEMBLE("shl %%cl, %%eax").flags_written, 0);
	ck_assert_uint_eq(ASSEMBLE("shl $32, %%eax").flags_written, 0);
	ck_assert_uint_eq(ASSEMBLE("shld %%cl, %%eax, %%ebx").flags_written, 0);
	ck_assert_uint_eq(ASSEMBLE("repe cmpsb").flags_written, 0);
	ck_assert_uint_eq(ASSEMBLE("syscall").flags_written, 0);
	ck_assert_uint_eq(ASSEMBLE("pushf").flags_read, X86_STATUS_FLAGS);
	ck_assert(ASSEMBLE("cmp %%rax, %%rbx").never_faults);
	ck_assert(!ASSEMBLE("cmp (%%rax), %%rbx").never_faults);
	ck_assert(!ASSEMBLE("addl $1, (%%rax)").never_faults);
	ck_assert(!ASSEMBLE("div %%rcx").never_faults);
	ck_assert(!ASSEMBLE("ucomisd %%xmm0, %%xmm1").never_faults);
}
END_TEST

START_TEST(what_cannot_be_moved_is_unsupported)
{
	const struct x86_insn insns[] = {
		ASSEMBLE("xbegin ."),
		ASSEMBLE("lretq"),
		ASSEMBLE("ljmp *(%%rax)"),
		ASSEMBLE("iretq"),
		ASSEMBLE("int $0x80"),
		ASSEMBLE("sysenter"),
		ASSEMBLE("mov %%gs:8, %%rax"),
		ASSEMBLE("mov %%ax, %%fs"),
		ASSEMBLE("wrfsbase %%rax"),
		ASSEMBLE("rdgsbase %%rax"),
		ASSEMBLE("enter $8, $1"),
		ASSEMBLE("retw"),
		ASSEMBLE("tileloadd (%%rax,%%rbx), %%tmm1"),
		ASSEMBLE(".byte 0x06"),
	};

	for (size_t i = 0; i < sizeof(insns) / sizeof(*insns); i++)
		ck_assert_msg(insns[i].flow == FLOW_UNSUPPORTED, "number %zu",
			      i);
	/* Thread-local storage has this odd call. */
	ck_assert_int_eq(ASSEMBLE(".byte 0x66, 0x66, 0x48; call .").flow,
			 FLOW_CALL);
	ck_assert_int_eq(ASSEMBLE("xabort $1").flow, FLOW_NEXT);
	ck_assert_int_eq(ASSEMBLE("xend").flow, FLOW_NEXT);
}
END_TEST

START_TEST(a_mask_picks_memory_only_lane_for_lane)
{
	const struct x86_insn whole[] = {
		ASSEMBLE("vdbpsadbw $0, (%%rax), %%zmm1, %%zmm2%{%%k1%}"),
		ASSEMBLE("vgf2p8affineqb $0, (%%rax), %%zmm1, %%zmm2%{%%k1%}"),
		ASSEMBLE("vcvtne2ps2bf16 (%%rax), %%zmm1, %%zmm2%{%%k1%}"),
		ASSEMBLE("vpermd (%%rax), %%zmm1, %%zmm2%{%%k1%}"),
	};
	const struct x86_insn narrowing =
		ASSEMBLE("vcvtpd2ps (%%rax), %%ymm2%{%%k1%}");

	for (size_t i = 0; i < sizeof(whole) / sizeof(*whole); i++)
		ck_assert_msg(whole[i].nr_accesses == 1 &&
				      whole[i].accesses->size == 64,
			      "number %zu", i);
	ck_assert_int_eq(narrowing.accesses->form, FORM_MASKED);
	ck_assert_uint_eq(narrowing.accesses->lanes, 8);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("x86");

	tcase_add_test(tests, every_addressing_form_encodes);
	tcase_add_loop_test(tests, moved_instructions_keep_their_operand, 0, 6);
	tcase_add_test(tests, flags_that_may_survive_are_not_written);
	tcase_add_test(tests, what_cannot_be_moved_is_unsupported);
	tcase_add_test(tests, a_mask_picks_memory_only_lane_for_lane);
	return run_tests("x86", tests);
}
