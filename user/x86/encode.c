// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <assert.h>
#include <string.h>

#include "x86/encode.h"

#define REX 0x40
#define REX_W 8
#define RM_SIB 4
#define RM_RIP 5
#define SIB_NO_INDEX 4
#define SIB_NO_BASE 5

enum mod {
	MOD_NO_DISP,
	MOD_DISP8,
	MOD_DISP32,
	MOD_REG,
};

static void put(struct x86_code *code, uint64_t value, unsigned int size)
{
	for (; size; size--, value >>= 8)
		code->bytes[code->length++] = value;
}

/* ModRM and SIB bytes have the same three fields. */
static uint8_t fields(unsigned int high, unsigned int middle, unsigned int low)
{
	return high << 6 | (middle & 7) << 3 | (low & 7);
}

static void put_opcode(struct x86_code *code, enum x86_op op, unsigned int reg,
		       unsigned int index, unsigned int base)
{
	uint8_t rex = (op & X86_WIDE ? REX_W : 0) | (reg & 8) >> 1 |
		      (index & 8) >> 2 | (base & 8) >> 3;

	if (rex)
		put(code, REX | rex, 1);
	if (op & 0xff00)
		put(code, op >> 8, 1);
	put(code, op, 1);
}

struct x86_code x86_op_mem(enum x86_op op, unsigned int reg, struct x86_mem mem)
{
	struct x86_code code = { 0 };
	bool has_base = mem.base != NO_REG;
	bool has_sib =
		!has_base || mem.index != NO_REG || (mem.base & 7) == RM_SIB;
	enum mod mod = MOD_DISP32;

	if (!has_base || (!mem.disp && (mem.base & 7) != RM_RIP))
		mod = MOD_NO_DISP;
	else if (mem.disp == (int8_t)mem.disp)
		mod = MOD_DISP8;

	if (mem.segment != SEG_FLAT)
		put(&code, mem.segment == SEG_FS ? 0x64 : 0x65, 1);
	if (mem.addr32)
		put(&code, 0x67, 1);
	put_opcode(&code, op, reg, mem.index, mem.base);
	put(&code, fields(mod, reg, has_sib ? RM_SIB : mem.base), 1);
	if (has_sib)
		put(&code,
		    fields(__builtin_ctz(mem.scale),
			   mem.index == NO_REG ? SIB_NO_INDEX : mem.index,
			   has_base ? mem.base : SIB_NO_BASE),
		    1);
	if (mod == MOD_DISP8)
		put(&code, mem.disp, 1);
	else if (mod == MOD_DISP32 || !has_base)
		put(&code, mem.disp, 4);
	return code;
}

struct x86_code x86_op_reg(enum x86_op op, unsigned int reg, enum x86_reg rm)
{
	struct x86_code code = { 0 };

	put_opcode(&code, op, reg, 0, rm);
	put(&code, fields(MOD_REG, reg, rm), 1);
	return code;
}

static void put_relative(struct x86_code *code, uint64_t pc, uint64_t target)
{
	put(code, target - (pc + code->length + 4), 4);
}

struct x86_code x86_op_rip(enum x86_op op, unsigned int reg, uint64_t pc,
			   uint64_t address)
{
	struct x86_code code = { 0 };

	put_opcode(&code, op, reg, 0, 0);
	put(&code, fields(MOD_NO_DISP, reg, RM_RIP), 1);
	put_relative(&code, pc, address);
	return code;
}

struct x86_code x86_with_immediate(struct x86_code code, int64_t value,
				   unsigned int size)
{
	put(&code, value, size);
	return code;
}

struct x86_code x86_arithmetic(enum x86_extension what, enum x86_reg reg,
			       int32_t value)
{
	bool small = value == (int8_t)value;

	return x86_with_immediate(
		x86_op_reg(small ? OP_ARITHMETIC8 : OP_ARITHMETIC, what, reg),
		value, small ? 1 : 4);
}

struct x86_code x86_load_constant(enum x86_reg reg, uint64_t value)
{
	struct x86_code code = { 0 };
	bool wide = value > UINT32_MAX;

	put_opcode(&code, (wide ? X86_WIDE : 0) | 0xb8 | (reg & 7), 0, 0, reg);
	put(&code, value, wide ? 8 : 4);
	return code;
}

struct x86_code x86_jump(unsigned int condition, uint64_t pc, uint64_t target)
{
	struct x86_code code = X86_CODE(0x0f, 0x80 | (condition & 0xf));

	if (condition == CC_ALWAYS)
		code = X86_CODE(0xe9);
	else if (condition == CC_CALL)
		code = X86_CODE(0xe8);
	put_relative(&code, pc, target);
	return code;
}

struct x86_code x86_nop(unsigned int length)
{
	static const struct x86_code nops[X86_NOP_MAX] = {
		{ { 0x90 }, 1 },
		{ { 0x66, 0x90 }, 2 },
		{ { 0x0f, 0x1f, 0x00 }, 3 },
		{ { 0x0f, 0x1f, 0x40 }, 4 },
		{ { 0x0f, 0x1f, 0x44 }, 5 },
		{ { 0x66, 0x0f, 0x1f, 0x44 }, 6 },
		{ { 0x0f, 0x1f, 0x80 }, 7 },
		{ { 0x0f, 0x1f, 0x84 }, 8 },
	};

	return nops[length - 1];
}

static ZydisEncoderOperand vector_operand(struct x86_vector vector)
{
	ZydisEncoderOperand operand = { .type = ZYDIS_OPERAND_TYPE_REGISTER };
	ZydisRegister first = ZYDIS_REGISTER_XMM0;

	if (vector.kind == VECTOR_OPMASK)
		first = ZYDIS_REGISTER_K0;
	else if (vector.kind == VECTOR_MMX)
		first = ZYDIS_REGISTER_MM0;
	else if (vector.bytes == 32)
		first = ZYDIS_REGISTER_YMM0;
	else if (vector.bytes == 64)
		first = ZYDIS_REGISTER_ZMM0;
	operand.reg.value = first + vector.number;
	return operand;
}

static struct x86_code encode(ZydisEncoderRequest *request)
{
	struct x86_code code = { 0 };
	ZyanUSize length = X86_LENGTH_MAX;
	ZyanStatus status;

	request->machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
	status = ZydisEncoderEncodeInstruction(request, code.bytes, &length);
	assert(ZYAN_SUCCESS(status));
	code.length = length;
	return code;
}

/* Each choice needs no feature beyond those that the instruction itself does. */
static ZydisMnemonic lane_mask_mnemonic(const struct x86_insn *insn)
{
	const struct x86_access *access = &insn->accesses[0];

	if (insn->mask.kind == VECTOR_OPMASK) {
		if (access->lanes <= 16)
			return ZYDIS_MNEMONIC_KMOVW;
		return access->lanes == 32 ? ZYDIS_MNEMONIC_KMOVD :
					     ZYDIS_MNEMONIC_KMOVQ;
	}
	if (insn->mask.kind != VECTOR_AVX)
		return ZYDIS_MNEMONIC_PMOVMSKB;
	if (access->size == 1)
		return ZYDIS_MNEMONIC_VPMOVMSKB;
	return access->size == 4 ? ZYDIS_MNEMONIC_VMOVMSKPS :
				   ZYDIS_MNEMONIC_VMOVMSKPD;
}

struct x86_code x86_load_lane_mask(enum x86_reg reg,
				   const struct x86_insn *insn)
{
	ZydisEncoderRequest request = {
		.mnemonic = lane_mask_mnemonic(insn),
		.operand_count = 2,
		.operands = { { .type = ZYDIS_OPERAND_TYPE_REGISTER },
			      vector_operand(insn->mask) },
	};

	request.operands[0].reg.value =
		reg + (request.mnemonic == ZYDIS_MNEMONIC_KMOVQ ?
			       ZYDIS_REGISTER_RAX :
			       ZYDIS_REGISTER_EAX);
	return encode(&request);
}

static ZydisRegister address_register(enum x86_reg reg)
{
	return reg == NO_REG ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + reg;
}

struct x86_code x86_store_vector(struct x86_mem mem, struct x86_vector vector)
{
	ZydisEncoderRequest request = {
		.mnemonic = ZYDIS_MNEMONIC_VMOVDQU,
		.prefixes =
			mem.segment == SEG_GS ? ZYDIS_ATTRIB_HAS_SEGMENT_GS : 0,
		.operand_count = 2,
		.operands = { { .type = ZYDIS_OPERAND_TYPE_MEMORY },
			      vector_operand(vector) },
	};
	ZydisEncoderOperand *place = &request.operands[0];

	place->mem.base = address_register(mem.base);
	place->mem.index = address_register(mem.index);
	place->mem.scale = mem.index == NO_REG ? 0 : mem.scale;
	place->mem.displacement = mem.disp;
	place->mem.size = vector.bytes;
	if (vector.bytes == 64 || vector.number >= 16) {
		request.mnemonic = ZYDIS_MNEMONIC_VMOVDQU64;
		request.operand_count = 3;
		request.operands[2] = request.operands[1];
		request.operands[1] = vector_operand(
			(struct x86_vector){ .kind = VECTOR_OPMASK });
	}
	return encode(&request);
}

static struct x86_code copy(const struct x86_insn *insn)
{
	struct x86_code code = { .length = insn->length };

	memcpy(code.bytes, insn->bytes, X86_LENGTH_MAX);
	return code;
}

static void set_displacement(uint8_t *field, int64_t value)
{
	int32_t narrow = (int32_t)value;

	memcpy(field, &narrow, sizeof(narrow));
}

struct x86_code x86_relocate(const struct x86_insn *insn, uint64_t pc)
{
	struct x86_code code = copy(insn);
	uint8_t *modrm = &code.bytes[insn->modrm_offset];
	int64_t distance = (int64_t)(insn->operand.disp - (pc + insn->length));

	if (!insn->rip_relative)
		return code;
	/* A 32-bit address wraps around, so any distance will do. */
	if (x86_fits32(distance) || insn->operand.addr32) {
		set_displacement(modrm + 1, distance);
		return code;
	}
	if (!x86_fits32(insn->operand.disp) || insn->extends_index ||
	    insn->length == X86_LENGTH_MAX)
		return (struct x86_code){ 0 };

	/* A low address needs no base, at the price of a SIB byte. */
	memmove(modrm + 2, modrm + 1, code.length++ - insn->modrm_offset - 1);
	modrm[0] = fields(MOD_NO_DISP, modrm[0] >> 3, RM_SIB);
	modrm[1] = fields(0, SIB_NO_INDEX, SIB_NO_BASE);
	set_displacement(modrm + 2, insn->operand.disp);
	return code;
}

enum x86_reg x86_free_base(const struct x86_insn *insn)
{
	/* No instruction with a ModRM operand names all five of a row. */
	static const uint8_t choices[2][5] = {
		{ RSI, RDI, RBP, RBX, RDX },
		{ R10, R9, R8, R14, R15 },
	};
	const uint8_t *choice = choices[insn->extends_base];

	while (insn->regs_used & REG_BIT(*choice))
		choice++;
	return *choice;
}

struct x86_code x86_rebase(const struct x86_insn *insn, enum x86_reg base)
{
	struct x86_code code = copy(insn);
	uint8_t *modrm = &code.bytes[insn->modrm_offset];

	*modrm = fields(MOD_DISP32, *modrm >> 3, base);
	return code;
}
