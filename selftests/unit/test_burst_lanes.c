// SPDX-License-Identifier: GPL-2.0
/*
 * AVX-512 lanes without the hardware: the code that burst emits around an
 * instruction is interpreted on made-up registers, and its log is read back.
 */
#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "assembled.h"
#include "record/burst/log.h"
#include "record/burst/probe.h"
#include "scratch_trace.h"
#include "util/alloc.h"

#define CODE_BYTES (1 << 20)
#define BASE 0x10000000

struct made_up_cpu {
	uint64_t gpr[16];
	uint64_t k[8];
	uint8_t zmm[32][64];
	struct slot slot;
};

static void *locate(struct made_up_cpu *m, const ZydisDecodedOperand *operand)
{
	int id = (uint8_t)ZydisRegisterGetId(operand->reg.value);
	uint64_t offset;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (void *)&operand->imm.value;
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		ck_assert_int_eq(operand->mem.segment, ZYDIS_REGISTER_GS);
		offset = operand->mem.disp.value +
			 m->gpr[R11] * operand->mem.scale;
		ck_assert_uint_le(offset + operand->size / 8, sizeof(m->slot));
		return (char *)&m->slot + offset;
	}
	switch (ZydisRegisterGetClass(operand->reg.value)) {
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
		return &m->gpr[id];
	case ZYDIS_REGCLASS_MASK:
		return &m->k[id];
	default:
		return m->zmm[id];
	}
}

/* The machine has no flags: hazards/faults.c sees that they are kept. */
static bool only_keeps_flags(const ZydisDisassembledInstruction *insn)
{
	return insn->info.mnemonic == ZYDIS_MNEMONIC_LAHF ||
	       insn->info.mnemonic == ZYDIS_MNEMONIC_SAHF ||
	       (insn->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		insn->operands[0].reg.value == ZYDIS_REGISTER_AL);
}

static void step(struct made_up_cpu *m,
		 const ZydisDisassembledInstruction *insn)
{
	const ZydisDecodedOperand *to = insn->operands;
	const ZydisDecodedOperand *from =
		to + insn->info.operand_count_visible - 1;
	uint64_t *target = locate(m, to), value = 0;
	size_t size = to->size / 8;

	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		*target += from->mem.disp.value +
			   (from->mem.index ? m->gpr[R10] : 0);
		break;
	case ZYDIS_MNEMONIC_AND:
		*target &= from->imm.value.u;
		break;
	case ZYDIS_MNEMONIC_POPCNT:
		*target = __builtin_popcountll(*(uint64_t *)locate(m, from));
		break;
	case ZYDIS_MNEMONIC_KMOVW:
		size = 2;
		/* fall through */
	case ZYDIS_MNEMONIC_KMOVD:
	case ZYDIS_MNEMONIC_KMOVQ:
		memcpy(&value, locate(m, from), size);
		*target = value;
		break;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_VMOVDQU:
	case ZYDIS_MNEMONIC_VMOVDQU64:
		memcpy(target, locate(m, from), size);
		break;
	default:
		ck_abort_msg("unexpected: %s", insn->text);
	}
}

static void run_probe(struct made_up_cpu *m, struct cache *cache,
		      enum tier tier, const struct x86_insn *insn)
{
	struct emitter e = { .cache = cache,
			     .area = &cache->areas[AREA_LOG],
			     .state = state_between_blocks(insn->pc) };
	struct module module = { 0 };
	struct text text = { .module = &module };
	struct run *run = xcalloc(1, sizeof(*run));
	uint32_t at = emit_offset(&e);
	ZydisDisassembledInstruction next;

	run->steps[0].insn = *insn;
	emit_charge(&e, probe_charge(tier, insn));
	if (tier == TIER_LOG)
		probe_log_block(&e, block_add(cache, &text, run->steps,
					      run->steps + 1));
	probe_before(&e, tier, run->steps);
	for (m->gpr[R11] = -100; at < emit_offset(&e); at += next.info.length) {
		ck_assert(ZYAN_SUCCESS(ZydisDisassembleIntel(
			ZYDIS_MACHINE_MODE_LONG_64, 0, cache->code + at,
			X86_LENGTH_MAX, &next)));
		if (!only_keeps_flags(&next))
			step(m, &next);
	}
	free(run);
}

/* Element i of each index register is 100 i - 300, in the width that is used. */
static struct made_up_cpu *make_machine(uint64_t mask, size_t index_size)
{
	struct made_up_cpu *m = xcalloc(1, sizeof(*m));

	m->gpr[RAX] = BASE;
	m->gpr[RBX] = 5;
	m->gpr[R10] = BASE;
	m->k[2] = mask;
	for (size_t i = 0; i < 64 / index_size; i++) {
		int64_t element = 100 * (int64_t)i - 300;

		memcpy(m->zmm[3] + i * index_size, &element, index_size);
		memcpy(m->zmm[20] + i * index_size, &element, index_size);
	}
	return m;
}

struct lanes {
	struct x86_insn insn;
	uint64_t mask;
	size_t index_size;
	unsigned int size;
	bool store;
	unsigned int count;
	int64_t offsets[4];
};

static void check_lanes(const struct lanes *want)
{
	struct source_request request = { .mode = MODE_TIMED };
	struct sampling sampling = { .request = &request };
	struct made_up_cpu *m = make_machine(want->mask, want->index_size);
	void *memory = xcalloc(1, TABLES_SIZE + CODE_BYTES);
	const struct mst_info info = { .source = "burst" };
	int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct figures figures;
	struct sampler sampler;
	struct x86_memo memo = { 0 };
	struct cache cache;
	struct log_reader reader = { .cache = &cache,
				     .slot = &m->slot,
				     .sampler = &sampler };

	cache_init(&cache, memory, 0, CODE_BYTES);
	cache.memo = &memo;
	run_probe(m, &cache, TIER_COUNT, &want->insn);
	ck_assert_uint_eq(m->gpr[R11] + 100, want->count);

	run_probe(m, &cache, TIER_LOG, &want->insn);
	ck_assert_uint_eq(m->gpr[R10], BASE);
	ck_assert_uint_eq(cache.ops[0].access.size, want->size);
	ck_assert(cache.ops[0].access.store == want->store);
	ck_assert(!sink_open(fd, &info, &sampling.sink));
	sampler_init(&sampler, &sampling, 0, 1, 1);
	sampler_open(&sampler, 0, 100);
	reader.slots = (struct log_range){ -100, (int64_t)m->gpr[R11] };
	ck_assert(log_read(&reader));
	ck_assert_uint_eq(sampler.window.count, want->count);
	for (unsigned int i = 0; i < want->count; i++)
		ck_assert_uint_eq(sampler.addresses[i],
				  BASE + want->offsets[i]);
	sink_close(sampling.sink, &figures);
	close(fd);
	sampler_free(&sampler);
	cache_free(&cache);
	x86_memo_free(&memo);
	free(memory);
	free(m);
}

#define K2 "%{%%k2%}"
#define NR_CASES 12

START_TEST(active_lanes_are_counted_and_logged)
{
	/* clang-format off */
	const struct lanes cases[NR_CASES] = {
		{ ASSEMBLE("vpgatherdd 8(%%rax,%%zmm3,4), %%zmm1" K2),
		  0x8005, 4, 4, false, 3, { -1192, -392, 4808 } },
		{ ASSEMBLE("vgatherqpd (%%r10,%%zmm20,8), %%zmm1" K2),
		  0xff81, 8, 8, false, 2, { -2400, 3200 } },
		{ ASSEMBLE("vgatherdpd (%%rax,%%ymm20,8), %%zmm1" K2),
		  0x180, 4, 8, false, 1, { 3200 } },
		{ ASSEMBLE("vpgatherqd (%%rax,%%xmm20,1), %%xmm1" K2),
		  0xf, 8, 4, false, 2, { -300, -200 } },
		{ ASSEMBLE("vpscatterdd %%zmm1, (%%rax,%%zmm20,2)" K2),
		  0x4010, 4, 4, true, 2, { 200, 2200 } },
		{ ASSEMBLE("vscatterqps %%ymm1, -256(%%rax,%%zmm3,4)" K2),
		  0, 8, 4, true, 0, { 0 } },
		{ ASSEMBLE("vmovdqu8 64(%%rax,%%rbx,2), %%zmm1" K2),
		  0x8000000100000001, 4, 1, false, 3, { 74, 106, 137 } },
		{ ASSEMBLE("vmovdqu16 %%zmm1, (%%rax)" K2),
		  0x180000002, 4, 2, true, 2, { 2, 62 } },
		{ ASSEMBLE("vaddpd (%%rax), %%ymm1, %%ymm2" K2),
		  0xf9, 4, 8, false, 2, { 0, 24 } },
		{ ASSEMBLE("vpmovqb %%zmm1, (%%rax)" K2),
		  0x182, 4, 1, true, 2, { 1, 7 } },
		{ ASSEMBLE("vpcompressd %%zmm1, (%%rax)" K2),
		  0x8410, 4, 4, true, 3, { 0, 4, 8 } },
		/* A permutation reads its whole operand, whatever the mask. */
		{ ASSEMBLE("vpermd (%%rax), %%zmm1, %%zmm2" K2),
		  0, 4, 64, false, 1, { 0 } },
	};
	/* clang-format on */

	check_lanes(&cases[_i]);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("made-up registers");

	tcase_add_loop_test(tests, active_lanes_are_counted_and_logged, 0,
			    NR_CASES);
	return run_tests("AVX-512 lanes", tests);
}
