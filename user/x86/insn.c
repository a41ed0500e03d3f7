// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <string.h>

#include "x86/insn.h"

#define REPEAT_PREFIXES                                                        \
	(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool reg_between(ZydisRegister reg, ZydisRegister first,
			ZydisRegister last)
{
	return reg >= first && reg <= last;
}

static uint8_t gpr(ZydisRegister reg)
{
	if (reg_between(reg, ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_R15))
		return reg - ZYDIS_REGISTER_RAX;
	if (reg_between(reg, ZYDIS_REGISTER_EAX, ZYDIS_REGISTER_R15D))
		return reg - ZYDIS_REGISTER_EAX;
	if (reg_between(reg, ZYDIS_REGISTER_AX, ZYDIS_REGISTER_R15W))
		return reg - ZYDIS_REGISTER_AX;
	if (reg_between(reg, ZYDIS_REGISTER_AL, ZYDIS_REGISTER_BL))
		return reg - ZYDIS_REGISTER_AL;
	if (reg_between(reg, ZYDIS_REGISTER_AH, ZYDIS_REGISTER_R15B))
		return reg - ZYDIS_REGISTER_AH;
	return NO_REG;
}

static struct x86_vector vector(const struct decoded *d, ZydisRegister reg)
{
	struct x86_vector result = {
		.kind = VECTOR_AVX,
		.number = ZydisRegisterGetId(reg),
		.bytes =
			ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) /
			8,
	};

	if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_MASK)
		result.kind = VECTOR_OPMASK;
	else if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_MMX)
		result.kind = VECTOR_MMX;
	else if (d->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		result.kind = VECTOR_SSE;
	return result;
}

static struct x86_mem memory(const struct x86_insn *insn,
			     const struct decoded *d,
			     const ZydisDecodedOperand *operand)
{
	struct x86_mem mem = {
		.disp = operand->mem.disp.value,
		.base = gpr(operand->mem.base),
		.index = gpr(operand->mem.index),
		.scale = operand->mem.scale ? operand->mem.scale : 1,
		.addr32 = d->info.address_width == 32,
	};

	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		mem.segment = SEG_FS;
	else if (operand->mem.segment == ZYDIS_REGISTER_GS)
		mem.segment = SEG_GS;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		mem.disp = (int64_t)(x86_next_pc(insn) + mem.disp);
	else if (operand->mem.base == ZYDIS_REGISTER_EIP)
		mem.disp = (uint32_t)(x86_next_pc(insn) + mem.disp);
	return mem;
}

/* Hints and cache control name memory, but move no data. */
static bool moves_data(const struct decoded *d)
{
	switch (d->info.meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
	case ZYDIS_CATEGORY_CLDEMOTE:
		return false;
	default:
		return d->info.mnemonic != ZYDIS_MNEMONIC_CLFLUSH &&
		       d->info.meta.exception_class !=
			       ZYDIS_EXCEPTION_CLASS_E12NP;
	}
}

/* Zydis classes these as maskable, but their mask's lanes are not memory's. */
static bool reads_across_lanes(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_V4FMADDPS:
	case ZYDIS_MNEMONIC_V4FMADDSS:
	case ZYDIS_MNEMONIC_V4FNMADDPS:
	case ZYDIS_MNEMONIC_V4FNMADDSS:
	case ZYDIS_MNEMONIC_VCVTNE2PS2BF16:
	case ZYDIS_MNEMONIC_VDBPSADBW:
	case ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB:
	case ZYDIS_MNEMONIC_VGF2P8AFFINEQB:
	case ZYDIS_MNEMONIC_VP4DPWSSD:
	case ZYDIS_MNEMONIC_VP4DPWSSDS:
		return true;
	default:
		return false;
	}
}

/* An opmask keeps lanes from memory only where it also suppresses faults. */
static bool opmask_selects_memory(const struct decoded *d)
{
	if (!reg_between(d->info.avx.mask.reg, ZYDIS_REGISTER_K1,
			 ZYDIS_REGISTER_K7) ||
	    d->info.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID ||
	    reads_across_lanes(d->info.mnemonic))
		return false;
	switch (d->info.meta.exception_class) {
	case ZYDIS_EXCEPTION_CLASS_E1:
	case ZYDIS_EXCEPTION_CLASS_E2:
	case ZYDIS_EXCEPTION_CLASS_E3:
	case ZYDIS_EXCEPTION_CLASS_E4:
	case ZYDIS_EXCEPTION_CLASS_E5:
	case ZYDIS_EXCEPTION_CLASS_E6:
	case ZYDIS_EXCEPTION_CLASS_E10:
	case ZYDIS_EXCEPTION_CLASS_E11:
		return true;
	default:
		return false;
	}
}

static void describe_gather(struct x86_insn *insn, const struct decoded *d,
			    const ZydisDecodedOperand *operand,
			    struct x86_access *access)
{
	bool evex = d->info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
	unsigned int widest;

	insn->index = vector(d, operand->mem.index);
	insn->mask = vector(d, evex ? d->info.avx.mask.reg :
				      d->operands[2].reg.value);
	access->form = FORM_GATHER;
	access->mem.index = insn->index.number % NO_REG;
	/* The opcode's low bit tells quadword indices from doubleword ones. */
	access->index_size = d->info.opcode & 1 ? 8 : 4;
	widest = access->size > access->index_size ? access->size :
						     access->index_size;
	access->lanes = d->info.avx.vector_length / 8 / widest;
}

static void split_into_lanes(struct x86_access *access, unsigned int size)
{
	access->form = FORM_MASKED;
	access->lanes = access->size / size;
	access->size = size;
}

static void describe_lanes(struct x86_insn *insn, const struct decoded *d,
			   const ZydisDecodedOperand *operand,
			   struct x86_access *access)
{
	ZydisInstructionCategory category = d->info.meta.category;

	switch (d->info.mnemonic) {
	case ZYDIS_MNEMONIC_MASKMOVQ:
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
		insn->mask = vector(d, d->operands[1].reg.value);
		split_into_lanes(access, 1);
		return;
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		insn->mask = vector(d, d->operands[1].reg.value);
		split_into_lanes(access, operand->element_size / 8);
		return;
	default:
		break;
	}
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
		describe_gather(insn, d, operand, access);
	} else if (opmask_selects_memory(d) && operand->element_size >= 8) {
		insn->mask = vector(d, d->info.avx.mask.reg);
		split_into_lanes(access, operand->element_size / 8);
		if (category == ZYDIS_CATEGORY_COMPRESS ||
		    category == ZYDIS_CATEGORY_EXPAND)
			access->form = FORM_PACKED;
	}
}

/* Zydis leaves out what the instruction itself adds to the address. */
static void describe_implied(const struct decoded *d,
			     const ZydisDecodedOperand *operand,
			     struct x86_access *access)
{
	bool hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;

	if (hidden && operand->mem.segment == ZYDIS_REGISTER_SS) {
		access->mem.addr32 = false;
		if (access->store)
			access->mem.disp -= access->size;
	}
	switch (d->info.mnemonic) {
	case ZYDIS_MNEMONIC_POP:
		if (!hidden && access->mem.base == RSP)
			access->mem.disp += access->size;
		break;
	case ZYDIS_MNEMONIC_XLAT:
		access->form = FORM_TABLE;
		access->mem.index = RAX;
		break;
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		if (d->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
			access->form = FORM_BIT;
			access->bit_reg = gpr(d->operands[1].reg.value);
		}
		break;
	default:
		if (d->info.attributes & REPEAT_PREFIXES)
			access->form = FORM_REPEATED;
	}
}

static bool add_access(struct x86_insn *insn, const struct decoded *d,
		       const ZydisDecodedOperand *operand, bool store)
{
	struct x86_access *access = &insn->accesses[insn->nr_accesses];

	/* A tile has no size of its own: its shape is processor state. */
	if (insn->nr_accesses == X86_ACCESSES_MAX || !operand->size)
		return false;
	insn->nr_accesses++;
	*access = (struct x86_access){
		.mem = memory(insn, d, operand),
		.size = operand->size / 8,
		.store = store,
	};
	describe_implied(d, operand, access);
	describe_lanes(insn, d, operand, access);
	return access->mem.segment != SEG_GS;
}

static bool add_accesses(struct x86_insn *insn, const struct decoded *d,
			 bool stores)
{
	unsigned int wanted = stores ? ZYDIS_OPERAND_ACTION_MASK_WRITE :
				       ZYDIS_OPERAND_ACTION_MASK_READ;
	bool saves_state = d->info.meta.category == ZYDIS_CATEGORY_XSAVE ||
			   d->info.meta.category == ZYDIS_CATEGORY_XSAVEOPT;

	for (unsigned int i = 0; i < d->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_MIB ||
		    !(operand->actions & wanted))
			continue;
		/* xsave reads only a header word of the area that it fills. */
		if (saves_state && !stores &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			continue;
		if (!add_access(insn, d, operand, stores))
			return false;
	}
	return true;
}

static uint16_t gpr_bit(ZydisRegister reg)
{
	return (uint16_t)REG_BIT(gpr(reg));
}

/* A shift by zero and a string of no elements leave the flags as they were. */
static bool always_writes_flags(const struct x86_insn *insn,
				const struct decoded *d)
{
	const ZydisDecodedOperand *count;

	if (d->info.meta.category != ZYDIS_CATEGORY_SHIFT &&
	    d->info.meta.category != ZYDIS_CATEGORY_ROTATE)
		return !(d->info.attributes & REPEAT_PREFIXES) &&
		       insn->flow != FLOW_SYSCALL;
	count = &d->operands[d->info.operand_count_visible - 1];
	return count->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	       count->imm.value.u % 32;
}

static void describe_flags(struct x86_insn *insn, const struct decoded *d)
{
	const ZydisAccessedFlags *flags = d->info.cpu_flags;

	if (!flags)
		return;
	insn->flags_read = flags->tested & X86_STATUS_FLAGS;
	if (always_writes_flags(insn, d))
		insn->flags_written = (flags->modified | flags->set_0 |
				       flags->set_1 | flags->undefined) &
				      X86_STATUS_FLAGS;
}

/* Returns false for an operand that cannot be kept as it is. */
static bool describe_operand(struct x86_insn *insn, const struct decoded *d,
			     const ZydisDecodedOperand *operand)
{
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		insn->regs_used |= gpr_bit(operand->reg.value);
		if (writes)
			insn->regs_written |= gpr_bit(operand->reg.value);
		return !writes || (operand->reg.value != ZYDIS_REGISTER_FS &&
				   operand->reg.value != ZYDIS_REGISTER_GS);
	case ZYDIS_OPERAND_TYPE_MEMORY:
		insn->regs_used |= gpr_bit(operand->mem.base) |
				   gpr_bit(operand->mem.index);
		if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
			insn->operand = memory(insn, d, operand);
			insn->rip_relative =
				operand->mem.base == ZYDIS_REGISTER_RIP ||
				operand->mem.base == ZYDIS_REGISTER_EIP;
		}
		return true;
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		insn->immediate = operand->imm.value.s;
		return true;
	default:
		return false;
	}
}

static void describe_encoding(struct x86_insn *insn, const struct decoded *d)
{
	const ZydisDecodedInstructionRaw *raw = &d->info.raw;

	insn->modrm_offset = raw->modrm.offset;
	switch (d->info.encoding) {
	case ZYDIS_INSTRUCTION_ENCODING_VEX:
		insn->extends_base = !raw->vex.B;
		insn->extends_index = !raw->vex.X;
		break;
	case ZYDIS_INSTRUCTION_ENCODING_XOP:
		insn->extends_base = !raw->xop.B;
		insn->extends_index = !raw->xop.X;
		break;
	case ZYDIS_INSTRUCTION_ENCODING_EVEX:
		insn->extends_base = !raw->evex.B;
		insn->extends_index = !raw->evex.X;
		break;
	default:
		insn->extends_base = raw->rex.B;
		insn->extends_index = raw->rex.X;
	}
}

static enum x86_flow transfer(struct x86_insn *insn, const struct decoded *d)
{
	const ZydisDecodedOperand *first = &d->operands[0];
	bool direct = first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	/* Vendors disagree on a branch with an operand-size prefix. */
	if (d->info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    (d->info.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE &&
	     !d->info.raw.rex.W))
		return FLOW_UNSUPPORTED;
	if (d->info.mnemonic == ZYDIS_MNEMONIC_RET) {
		insn->popped = insn->immediate;
		return FLOW_RETURN;
	}
	if (direct)
		insn->target = x86_next_pc(insn) + insn->immediate;
	else if (first->type == ZYDIS_OPERAND_TYPE_REGISTER)
		insn->target_reg = gpr(first->reg.value);
	if (d->info.mnemonic == ZYDIS_MNEMONIC_CALL)
		return direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
	if (d->info.mnemonic == ZYDIS_MNEMONIC_JMP)
		return direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
	insn->condition = d->info.opcode & 0xf;
	return (d->info.opcode & 0xf0) == 0xe0 ? FLOW_LOOP : FLOW_BRANCH;
}

static enum x86_flow flow(struct x86_insn *insn, const struct decoded *d)
{
	switch (d->info.mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
		return insn->length == X86_SYSCALL_LENGTH ? FLOW_SYSCALL :
							    FLOW_UNSUPPORTED;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
		return FLOW_TRAP;
	case ZYDIS_MNEMONIC_ENTER:
		/* A nesting level copies a chain of frame pointers. */
		return d->operands[1].imm.value.u ? FLOW_UNSUPPORTED :
						    FLOW_NEXT;
	case ZYDIS_MNEMONIC_XABORT:
	case ZYDIS_MNEMONIC_XEND:
		return FLOW_NEXT;
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
	case ZYDIS_MNEMONIC_ENCLU:
	case ZYDIS_MNEMONIC_RDGSBASE:
	case ZYDIS_MNEMONIC_WRGSBASE:
	case ZYDIS_MNEMONIC_WRFSBASE:
		return FLOW_UNSUPPORTED;
	default:
		break;
	}
	if (d->info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		return transfer(insn, d);
	if (d->info.meta.category == ZYDIS_CATEGORY_SYSCALL ||
	    d->info.meta.category == ZYDIS_CATEGORY_SYSRET ||
	    d->info.meta.category == ZYDIS_CATEGORY_INTERRUPT)
		return FLOW_UNSUPPORTED;
	return FLOW_NEXT;
}

/* Of the many instructions that do, only the common ones. */
static uint16_t replaced_regs(const struct decoded *d)
{
	uint16_t read = 0;

	if ((d->info.mnemonic != ZYDIS_MNEMONIC_MOV &&
	     d->info.mnemonic != ZYDIS_MNEMONIC_MOVZX &&
	     d->info.mnemonic != ZYDIS_MNEMONIC_MOVSXD &&
	     d->info.mnemonic != ZYDIS_MNEMONIC_LEA) ||
	    d->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    d->operands[0].size < 32)
		return 0;
	if (d->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
		read = gpr_bit(d->operands[1].reg.value);
	else if (d->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY)
		read = gpr_bit(d->operands[1].mem.base) |
		       gpr_bit(d->operands[1].mem.index);
	return gpr_bit(d->operands[0].reg.value) & ~read;
}

static bool is_register_arithmetic(const struct decoded *d)
{
	switch (d->info.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_XOR:
		return d->operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY &&
		       d->operands[1].type != ZYDIS_OPERAND_TYPE_MEMORY;
	default:
		return false;
	}
}

static bool describe(struct x86_insn *insn, const struct decoded *d)
{
	for (unsigned int i = 0; i < d->info.operand_count; i++)
		if (!describe_operand(insn, d, &d->operands[i]))
			return false;
	insn->flow = flow(insn, d);
	describe_flags(insn, d);
	describe_encoding(insn, d);
	insn->regs_replaced = replaced_regs(d);
	insn->is_nop = d->info.mnemonic == ZYDIS_MNEMONIC_NOP;
	insn->never_faults = is_register_arithmetic(d);
	insn->moves_immediate =
		d->info.mnemonic == ZYDIS_MNEMONIC_MOV &&
		d->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	if (d->info.mnemonic == ZYDIS_MNEMONIC_LEA &&
	    d->info.operand_width == 64)
		insn->lea_reg = gpr(d->operands[0].reg.value);
	return insn->flow != FLOW_UNSUPPORTED &&
	       (!moves_data(d) ||
		(add_accesses(insn, d, false) && add_accesses(insn, d, true)));
}

void x86_decode(struct x86_insn *insn, uint64_t pc, const void *code,
		size_t size)
{
	ZydisDecoderContext context;
	ZydisDecoder decoder;
	struct decoded d;

	*insn = (struct x86_insn){
		.pc = pc,
		.length = 1,
		.flow = FLOW_UNSUPPORTED,
		.target_reg = NO_REG,
		.lea_reg = NO_REG,
	};
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code,
						      size, &d.info)) ||
	    d.info.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
	    ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &d.info,
						   d.operands,
						   d.info.operand_count)))
		return;
	insn->length = d.info.length;
	memcpy(insn->bytes, code, insn->length);
	if (!describe(insn, &d)) {
		insn->flow = FLOW_UNSUPPORTED;
		insn->nr_accesses = 0;
	}
}
