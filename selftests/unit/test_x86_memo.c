// SPDX-License-Identifier: GPL-2.0
/* The memo against decoding each instruction by itself. */
#include <link.h>
#include <string.h>
#include <sys/param.h>

#include "scratch_trace.h"
#include "util/map.h"
#include "x86/memo.h"
#include "x86/registers.h"

#define CODE_BYTES_MAX 150000
#define SAME(field) (a->field == b->field)

static bool same_mem(const struct x86_mem *a, const struct x86_mem *b)
{
	return SAME(disp) && SAME(base) && SAME(index) && SAME(scale) &&
	       SAME(segment) && SAME(addr32);
}

static bool same_access(const struct x86_access *a, const struct x86_access *b)
{
	return same_mem(&a->mem, &b->mem) && SAME(size) && SAME(form) &&
	       SAME(store) && SAME(bit_reg) && SAME(lanes) && SAME(index_size);
}

static bool same_insn(const struct x86_insn *a, const struct x86_insn *b)
{
	for (unsigned int i = 0; i < a->nr_accesses; i++)
		if (!same_access(&a->accesses[i], &b->accesses[i]))
			return false;
	return SAME(pc) && SAME(length) &&
	       !memcmp(a->bytes, b->bytes, a->length) && SAME(target) &&
	       SAME(target_reg) && SAME(flow) && SAME(condition) &&
	       SAME(popped) && same_mem(&a->operand, &b->operand) &&
	       SAME(rip_relative) && SAME(modrm_offset) && SAME(extends_base) &&
	       SAME(extends_index) && SAME(lea_reg) && SAME(is_nop) &&
	       SAME(never_faults) && SAME(moves_immediate) && SAME(immediate) &&
	       SAME(regs_used) && SAME(regs_written) && SAME(regs_replaced) &&
	       SAME(flags_read) && SAME(flags_written) && SAME(nr_accesses) &&
	       SAME(mask.number) && SAME(index.number);
}

/* Returns the instruction's length. */
static size_t compare(struct x86_memo *memo, const uint8_t *code, size_t size,
		      uint64_t pc)
{
	struct mst_instruction expected, found;
	struct x86_insn truth, insn;

	x86_decode(&truth, pc, code, size);
	x86_memo_decode(memo, &insn, pc, code, size);
	expected = x86_instruction_of(&truth);
	found = x86_memo_instruction(memo, &insn);
	if (!same_insn(&truth, &insn) ||
	    memcmp(&expected, &found, sizeof(found)) != 0)
		ck_abort_msg("%u bytes differ: %02x %02x %02x %02x",
			     truth.length, truth.bytes[0], truth.bytes[1],
			     truth.bytes[2], truth.bytes[3]);
	return truth.length;
}

static int compare_module(struct dl_phdr_info *info, size_t size, void *memo)
{
	(void)size;
	for (int i = 0;
	     strstr(info->dlpi_name, "libc.") && i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uint64_t pc = info->dlpi_addr + segment->p_vaddr;
		uint64_t end = pc + MIN(segment->p_filesz, CODE_BYTES_MAX);

		while (segment->p_flags & PF_X && pc < end)
			pc += compare(memo, (const uint8_t *)pc,
				      MIN(end - pc, X86_LENGTH_MAX), pc);
	}
	return 0;
}

START_TEST(real_code_decodes_alike)
{
	struct x86_memo memo = { 0 };

	dl_iterate_phdr(compare_module, &memo);
	ck_assert_uint_gt(memo.nr_patterns, 1000);
	x86_memo_free(&memo);
}
END_TEST

/* Changes ever more of the bytes at its end, so that its form comes again. */
static void compare_variants(struct x86_memo *memo, uint8_t *code,
			     uint64_t *seed)
{
	size_t length =
		compare(memo, code, X86_LENGTH_MAX, mix64(++*seed) >> 17);

	compare(memo, code, length - 1, 0);
	for (size_t i = length; i-- > 1;) {
		code[i] = mix64(++*seed) % 4 ? mix64(++*seed) : 0;
		compare(memo, code, X86_LENGTH_MAX, mix64(++*seed) >> 17);
	}
}

START_TEST(every_opcode_decodes_alike)
{
	static const char *const starts[] = {
		"",
		"\x48",
		"\x66",
		"\x67",
		"\x64",
		"\xf3",
		"\x0f",
		"\x66\x0f",
		"\x66\x0f\x38",
		"\x66\x0f\x3a",
		"\xc5\xfd",
		"\xc4\xe3\x7d",
		"\xc4\xe2\x7d",
		"\x62\xf1\x7c\x48",
	};
	struct x86_memo memo = { 0 };
	uint64_t seed = 0;

	for (unsigned int i = 0; i < 256 * 16; i++) {
		for (size_t n = 0; n < sizeof(starts) / sizeof(*starts); n++) {
			size_t used = strlen(starts[n]);
			uint8_t code[X86_LENGTH_MAX];

			for (size_t at = 0; at < sizeof(code); at++)
				code[at] = mix64(++seed);
			memcpy(code, starts[n], used);
			code[used] = i;
			compare_variants(&memo, code, &seed);
		}
		/* The last rounds find it full. */
		if (i < 256 * 8 && i % 256 == 255)
			x86_memo_free(&memo);
	}
	x86_memo_free(&memo);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("memo");

	tcase_set_timeout(tests, 120);
	tcase_add_test(tests, real_code_decodes_alike);
	tcase_add_test(tests, every_opcode_decodes_alike);
	return run_tests("x86_memo", tests);
}
