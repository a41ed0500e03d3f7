// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "x86/memo.h"
#include "x86/registers.h"

/* A child with this bit is a pattern's index, and otherwise a node's. */
#define LEAF 0x8000
#define NODES_MAX 8192
#define PATTERNS_MAX 30000

struct x86_node {
	uint16_t children[UINT8_MAX + 1]; /* 0 where there is none */
};

/* One instruction of a form, which ends in a displacement and an immediate. */
struct x86_pattern {
	struct x86_insn insn;
	uint8_t fixed_size;
	uint8_t displacement_size;
	uint8_t immediate_size;
	bool is_signed; /* the immediate */
	bool is_relative;
	uint8_t displaced; /* a bit for each access that has the displacement */
	struct mst_instruction instruction; /* of length 0 until it is needed */
};

void x86_memo_free(struct x86_memo *memo)
{
	free(memo->nodes);
	free(memo->patterns);
	*memo = (struct x86_memo){ 0 };
}

static struct x86_pattern *find(const struct x86_memo *memo,
				const uint8_t *code, size_t size)
{
	unsigned int child = 0;

	for (size_t i = 0; memo->nr_nodes && i < size; i++) {
		child = memo->nodes[child].children[code[i]];
		if (child & LEAF)
			return &memo->patterns[child - LEAF];
		if (!child)
			break;
	}
	return NULL;
}

static uint64_t read_number(const uint8_t *bytes, unsigned int size,
			    bool is_signed)
{
	unsigned int unused = (sizeof(uint64_t) - size) * CHAR_BIT;
	uint64_t value = 0;

	while (size--)
		value = value << CHAR_BIT | bytes[size];
	return is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) :
			   value;
}

static void displace(const struct x86_pattern *pattern, struct x86_insn *insn,
		     const uint8_t *field)
{
	uint64_t disp = read_number(field, pattern->displacement_size, true) +
			(insn->rip_relative ? x86_next_pc(insn) : 0);
	uint64_t change = disp - insn->operand.disp;

	insn->operand.disp = (int64_t)disp;
	for (unsigned int i = 0; i < X86_ACCESSES_MAX; i++)
		if (pattern->displaced & 1 << i)
			insn->accesses[i].mem.disp =
				(int64_t)(insn->accesses[i].mem.disp + change);
}

static void fill(const struct x86_pattern *pattern, struct x86_insn *insn,
		 uint64_t pc, const uint8_t *code)
{
	*insn = pattern->insn;
	insn->pc = pc;
	for (unsigned int i = pattern->fixed_size; i < insn->length; i++)
		insn->bytes[i] = code[i];
	code += pattern->fixed_size;
	if (pattern->displacement_size)
		displace(pattern, insn, code);
	if (pattern->immediate_size)
		insn->immediate = (int64_t)read_number(
			code + pattern->displacement_size,
			pattern->immediate_size, pattern->is_signed);
	if (pattern->is_relative)
		insn->target = x86_next_pc(insn) + insn->immediate;
}

/* Whether its immediate, if any, is no more than a number to x86_decode(). */
static bool has_plain_immediate(const ZydisDecodedInstruction *info)
{
	return !info->raw.imm[0].size ||
	       (info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
		!info->raw.imm[1].size &&
		info->meta.category != ZYDIS_CATEGORY_SHIFT &&
		info->meta.category != ZYDIS_CATEGORY_ROTATE &&
		info->meta.category != ZYDIS_CATEGORY_RET);
}

/* A push or call has a second access, which stays where it is. */
static uint8_t find_displaced(const struct x86_pattern *pattern)
{
	const struct x86_insn *insn = &pattern->insn;
	uint8_t code[X86_LENGTH_MAX], displaced = 0;
	struct x86_insn other;

	if (insn->nr_accesses < 2)
		return insn->nr_accesses;
	memcpy(code, insn->bytes, sizeof(code));
	code[pattern->fixed_size] ^= 1;
	x86_decode(&other, insn->pc, code, sizeof(code));
	for (unsigned int i = 0; i < insn->nr_accesses; i++)
		if (other.accesses[i].mem.disp != insn->accesses[i].mem.disp)
			displaced |= 1 << i;
	return displaced;
}

/* Returns false for the rare forms that are decoded each time. */
static bool generalize(struct x86_pattern *pattern)
{
	const struct x86_insn *insn = &pattern->insn;
	ZydisDecodedInstruction info;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (insn->flow == FLOW_UNSUPPORTED ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(
		    &decoder, NULL, insn->bytes, insn->length, &info)) ||
	    info.address_width != 64 ||
	    (info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	     info.encoding != ZYDIS_INSTRUCTION_ENCODING_VEX))
		return false;
	pattern->fixed_size = insn->length;
	if (!has_plain_immediate(&info))
		return !info.raw.disp.size;
	pattern->displacement_size = info.raw.disp.size / CHAR_BIT;
	pattern->immediate_size = info.raw.imm[0].size / CHAR_BIT;
	pattern->is_signed = info.raw.imm[0].is_signed;
	pattern->is_relative = info.raw.imm[0].is_relative;
	pattern->fixed_size -=
		pattern->displacement_size + pattern->immediate_size;
	if (pattern->displacement_size)
		pattern->displaced = find_displaced(pattern);
	return true;
}

static uint16_t add_node(struct x86_memo *memo)
{
	memo->nodes[memo->nr_nodes] = (struct x86_node){ 0 };
	return memo->nr_nodes++;
}

static void learn(struct x86_memo *memo, const struct x86_insn *insn)
{
	struct x86_pattern pattern = { .insn = *insn };
	const uint8_t *byte = insn->bytes;
	uint16_t node = 0;

	if (memo->nr_patterns == PATTERNS_MAX ||
	    memo->nr_nodes + X86_LENGTH_MAX > NODES_MAX ||
	    !generalize(&pattern))
		return;
	if (!memo->nr_nodes) {
		memo->nodes =
			xreallocarray(NULL, NODES_MAX, sizeof(*memo->nodes));
		memo->patterns =
			xreallocarray(NULL, PATTERNS_MAX, sizeof(pattern));
		add_node(memo);
	}
	for (; byte < insn->bytes + pattern.fixed_size - 1; byte++) {
		uint16_t child = memo->nodes[node].children[*byte];

		if (!child) {
			child = add_node(memo);
			memo->nodes[node].children[*byte] = child;
		}
		node = child;
	}
	memo->nodes[node].children[*byte] = LEAF + memo->nr_patterns;
	memo->patterns[memo->nr_patterns++] = pattern;
}

void x86_memo_decode(struct x86_memo *memo, struct x86_insn *insn, uint64_t pc,
		     const uint8_t *code, size_t size)
{
	const struct x86_pattern *pattern = find(memo, code, size);

	if (pattern && pattern->insn.length <= size) {
		fill(pattern, insn, pc, code);
		return;
	}
	x86_decode(insn, pc, code, size);
	if (!pattern)
		learn(memo, insn);
}

struct mst_instruction x86_memo_instruction(struct x86_memo *memo,
					    const struct x86_insn *insn)
{
	struct x86_pattern *pattern = find(memo, insn->bytes, insn->length);

	if (!pattern)
		return x86_instruction_of(insn);
	if (!pattern->instruction.length)
		pattern->instruction = x86_instruction_of(insn);
	return pattern->instruction;
}
