// SPDX-License-Identifier: GPL-2.0
/* step's decoder on made-up records, AVX-512 included, with known answers. */
#include <linux/memsamp.h>
#include <stdlib.h>
#include <string.h>

#include "assembled.h"
#include "decode/step.h"
#include "decode/step_path.h"
#include "scratch_trace.h"
#include "util/map.h"

#define FS_BASE 0x7000000
#define MAX_SEEN 80

static struct {
	uint64_t words[512];
	size_t size;
	uint32_t count;
	uint64_t ip; /* of the next step */
} record;

static struct seen {
	uint64_t ip;
	uint64_t address;
	uint32_t size;
	bool store;
} seen[MAX_SEEN];
static size_t nr_seen;

static uint32_t site_ids[MAX_SEEN];
static struct step_path path;
static struct mst_window window;
static struct defined {
	struct mst_code_block block; /* its lists do not last */
	struct mst_instruction first;
	uint32_t first_site;
	uint64_t target;
} defined[MAX_SEEN];

static void begin_record(void)
{
	memset(&record, 0, sizeof(record));
	record.ip = ASSEMBLED_PC;
}

static void *append(size_t size)
{
	void *at = (char *)record.words + record.size;

	record.size += size;
	return at;
}

static struct memsamp_step *add_step(struct x86_insn insn)
{
	struct memsamp_step *step = append(sizeof(*step));

	step->ip = record.ip;
	step->flags = MEMSAMP_STEP_CODE_SIZE;
	memcpy(step->code, insn.bytes, insn.length);
	record.ip += insn.length;
	record.count++;
	return step;
}

static struct memsamp_step_vectors *add_vectors(struct memsamp_step *step)
{
	step->flags |= MEMSAMP_STEP_VECTORS;
	return append(sizeof(struct memsamp_step_vectors));
}

static void take(void *context, uint64_t ip, const struct x86_access *access,
		 uint64_t address)
{
	(void)context;
	if (nr_seen < MAX_SEEN)
		seen[nr_seen] = (struct seen){ ip, address, access->size,
					       access->store };
	nr_seen++;
}

static uint32_t define(void *context, const struct mst_code_block *block)
{
	(void)context;
	defined[path.length % MAX_SEEN] = (struct defined){
		*block, block->instructions[0], block->sites - site_ids,
		block->nr_successors ? block->successors[0] : 0
	};
	return 100 + path.length;
}

static void done(void *context, const struct x86_insn *insn)
{
	(void)context;
	step_path_add(&path, insn, 0, insn->pc - ASSEMBLED_PC, nr_seen);
}

static void ignore(void *context, const struct x86_insn *insn)
{
	(void)context;
	(void)insn;
}

static bool decode_with(struct step_decoder *decoder)
{
	struct memsamp_step_end *end = append(sizeof(*end));
	bool is_whole;

	*end = (struct memsamp_step_end){ .ip = record.ip, .fs_base = FS_BASE };
	nr_seen = 0;
	path.define = define;
	path.sites = site_ids;
	step_path_begin(&path);
	is_whole = step_decode(decoder, record.words, record.size, record.count,
			       take, done, NULL);
	step_path_end(&path, &window);
	return is_whole;
}

static bool decode(void)
{
	struct step_decoder *decoder = step_decoder_create();
	bool is_whole = decode_with(decoder);

	step_decoder_destroy(decoder);
	return is_whole;
}

static void expect(size_t at, uint64_t address, uint32_t size, bool store)
{
	ck_assert_uint_lt(at, nr_seen);
	ck_assert_uint_eq(seen[at].address, address);
	ck_assert_uint_eq(seen[at].size, size);
	ck_assert_int_eq(seen[at].store, store);
}

START_TEST(each_access_has_its_own_instruction)
{
	struct memsamp_step *step;

	begin_record();
	add_step(ASSEMBLE("nop"));
	step = add_step(ASSEMBLE("addl $1, 8(%%r13,%%rdx,4)"));
	step->regs[R13] = 0x1000;
	step->regs[RDX] = 3;
	add_step(ASSEMBLE("push %%rax"))->regs[RSP] = 0x9000;
	add_step(ASSEMBLE("mov %%fs:0x28, %%ax"));
	ck_assert(decode());

	ck_assert_uint_eq(nr_seen, 4);
	expect(0, 0x1014, 4, false);
	expect(1, 0x1014, 4, true);
	expect(2, 0x8ff8, 8, true);
	expect(3, FS_BASE + 0x28, 2, false);
	ck_assert_uint_eq(seen[0].ip, ASSEMBLED_PC + 1);
	ck_assert_uint_eq(seen[2].ip, ASSEMBLED_PC + 7);
}
END_TEST

static void add_round(uint64_t rcx, uint64_t rdi)
{
	struct memsamp_step *step;

	record.ip = ASSEMBLED_PC;
	step = add_step(ASSEMBLE("rep stosq"));
	step->regs[RCX] = rcx;
	step->regs[RDI] = rdi;
}

START_TEST(a_string_gives_one_access_a_round)
{
	begin_record();
	add_round(2, 0x100);
	add_round(1, 0x108);
	add_round(0, 0x110);
	ck_assert(decode());
	ck_assert_uint_eq(nr_seen, 2);
	expect(0, 0x100, 8, true);
	expect(1, 0x108, 8, true);

	begin_record();
	add_round(1000, 0x100);
	add_round(10, 0x100 + 990 * 8);
	ck_assert(!decode());
	ck_assert_uint_eq(nr_seen, 0);
}
END_TEST

static void expect_block(uint32_t at, uint64_t offset, uint32_t nr_instructions,
			 uint32_t first_site, uint32_t nr_sites,
			 enum mst_ending ending)
{
	const struct mst_code_block *block = &defined[at].block;

	ck_assert_uint_eq(window.path[at], 100 + at);
	ck_assert_uint_eq(block->offset, offset);
	ck_assert_uint_eq(block->ip, ASSEMBLED_PC + offset);
	ck_assert_uint_eq(block->nr_instructions, nr_instructions);
	ck_assert_uint_eq(defined[at].first_site, first_site);
	ck_assert_uint_eq(block->nr_sites, nr_sites);
	ck_assert_int_eq(block->ending, ending);
}

START_TEST(steps_make_a_path)
{
	begin_record();
	for (int round = 0; round < 2; round++) {
		record.ip = ASSEMBLED_PC;
		add_step(ASSEMBLE("incl (%%rbx)"));
		add_step(ASSEMBLE("jne .-2"));
	}
	add_step(ASSEMBLE("nop"));
	add_step(ASSEMBLE("rep stosb"))->regs[RCX] = 1;
	add_step(ASSEMBLE("ret"));
	record.ip += 0x100;
	add_step(ASSEMBLE("nop"));
	ck_assert(decode());

	ck_assert_uint_eq(window.path_length, 6);
	expect_block(0, 0, 2, 0, 2, MST_ENDING_BRANCH);
	expect_block(1, 0, 2, 2, 2, MST_ENDING_BRANCH);
	expect_block(2, 4, 1, 4, 0, MST_ENDING_NEXT);
	expect_block(3, 5, 1, 4, 1, MST_ENDING_NEXT);
	expect_block(4, 7, 1, 5, 1, MST_ENDING_RETURN);
	expect_block(5, 0x108, 1, 6, 0, MST_ENDING_NEXT);
	ck_assert_uint_eq(defined[0].block.nr_successors, 2);
	ck_assert_uint_eq(defined[0].target, 0);
	ck_assert_uint_eq(defined[0].first.nr_sites, 2);
	ck_assert_uint_eq(defined[0].first.address_uses[0], 1 << 3);
	ck_assert_uint_eq(defined[3].target, 5);
	ck_assert_uint_eq(defined[4].block.nr_successors, 0);
}
END_TEST

START_TEST(lanes_follow_the_mask)
{
	const int32_t indices[16] = { 5, 6, -7, [15] = 100 };
	const uint16_t opmask = 0x8005;
	struct memsamp_step_vectors *vectors;
	struct memsamp_step *step;

	begin_record();
	step = add_step(
		ASSEMBLE("vpscatterdd %%zmm1, (%%rbx,%%zmm20,4)%{%%k3%}"));
	step->regs[RBX] = 0x1000;
	vectors = add_vectors(step);
	memcpy(vectors->mask, &opmask, sizeof(opmask));
	memcpy(vectors->index, indices, sizeof(indices));

	step = add_step(ASSEMBLE("vmaskmovpd (%%rbx), %%ymm1, %%ymm2"));
	step->regs[RBX] = 0x2000;
	vectors = add_vectors(step);
	vectors->mask[8] = 0x80; /* not the lane's highest bit */
	vectors->mask[23] = 0x80;
	ck_assert(decode());

	ck_assert_uint_eq(nr_seen, 4);
	expect(0, 0x1000 + 20, 4, true);
	expect(1, 0x1000 - 28, 4, true);
	expect(2, 0x1000 + 400, 4, true);
	expect(3, 0x2010, 8, false);
}
END_TEST

START_TEST(what_is_uncertain_is_left_out)
{
	begin_record();
	add_step(ASSEMBLE("mov (%%rax), %%rax"));
	add_step(ASSEMBLE("vpgatherdd %%ymm0, (%%rax,%%ymm1), %%ymm2"));
	add_step(ASSEMBLE("mov (%%rax), %%rax"));
	ck_assert(!decode());
	ck_assert_uint_eq(nr_seen, 1);

	begin_record();
	add_step(ASSEMBLE("mov (%%rax), %%rax"));
	record.ip += 64; /* as after the abort of a restartable sequence */
	ck_assert(!decode());
	ck_assert_uint_eq(nr_seen, 0);

	begin_record();
	add_step(ASSEMBLE("mov 0x12345678(%%rax), %%rax"))->flags = 4;
	ck_assert(!decode());
	ck_assert_uint_eq(nr_seen, 0);
}
END_TEST

START_TEST(patched_code_is_decoded_again)
{
	struct step_decoder *decoder = step_decoder_create();

	begin_record();
	add_step(ASSEMBLE("mov 8(%%rax), %%rbx"));
	ck_assert(decode_with(decoder));
	expect(0, 8, 8, false);
	begin_record();
	add_step(ASSEMBLE("mov %%rbx, 16(%%rax)"));
	ck_assert(decode_with(decoder));
	expect(0, 16, 8, true);
	step_decoder_destroy(decoder);
}
END_TEST

START_TEST(random_records_stay_within_their_bytes)
{
	struct step_decoder *decoder = step_decoder_create();
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		size_t words = mix64(++seed) % 100;
		uint64_t *data = malloc(words * sizeof(*data) + 1);

		for (size_t i = 0; i < words; i++)
			data[i] = mix64(++seed);
		/* No record of that size holds six steps. */
		ck_assert(!step_decode(decoder, data, words * sizeof(*data), 6,
				       take, ignore, NULL));
		free(data);
	}
	step_decoder_destroy(decoder);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("step");

	tcase_add_test(tests, each_access_has_its_own_instruction);
	tcase_add_test(tests, a_string_gives_one_access_a_round);
	tcase_add_test(tests, steps_make_a_path);
	tcase_add_test(tests, lanes_follow_the_mask);
	tcase_add_test(tests, what_is_uncertain_is_left_out);
	tcase_add_test(tests, patched_code_is_decoded_again);
	tcase_add_test(tests, random_records_stay_within_their_bytes);
	return run_tests("step", tests);
}
