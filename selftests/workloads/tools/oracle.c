// SPDX-License-Identifier: GPL-2.0
/*
 * oracle [-c | -i] OUTPUT PROGRAM [ARG...]
 *
 * Single-steps one thread and writes its accesses as ip,addr,size,kind, or
 * with -c only their number, or with -i the ip of each instruction, once for
 * each element of a string.  It shares no code with the recorder: addresses
 * come from the live registers, and the processor runs the original bytes.
 */
#include <Zydis/Zydis.h>
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_ACCESSES 32
#define XSAVE_XMM 160
#define XSAVE_YMM_HIGH 576
#define EFLAGS_DF 0x400

struct access {
	uint64_t addr;
	unsigned int size;
	bool store;
};

/* One instruction, the registers before it, and what it will access. */
struct step {
	pid_t pid;
	struct user_regs_struct regs;
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand ops[ZYDIS_MAX_OPERAND_COUNT];
	struct access accesses[MAX_ACCESSES];
	int nr_accesses;
};

static uint64_t low_bits(uint64_t value, unsigned int bits)
{
	return bits < 64 ? value & ((1ULL << bits) - 1) : value;
}

static int64_t sign_extend(uint64_t value, unsigned int bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static uint64_t register_value(const struct step *step, ZydisRegister reg)
{
	const struct user_regs_struct *r = &step->regs;
	const uint64_t values[] = { r->rax, r->rcx, r->rdx, r->rbx,
				    r->rsp, r->rbp, r->rsi, r->rdi,
				    r->r8,  r->r9,  r->r10, r->r11,
				    r->r12, r->r13, r->r14, r->r15 };

	if (reg == ZYDIS_REGISTER_NONE)
		return 0;
	if (reg == ZYDIS_REGISTER_RIP || reg == ZYDIS_REGISTER_EIP)
		return r->rip + step->insn.length;
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return values[reg - ZYDIS_REGISTER_RAX];
}

static int64_t vector_lane(const struct step *step, ZydisRegister reg,
			   size_t lane, size_t size)
{
	uint8_t xsave[XSAVE_YMM_HIGH + 16 * 16];
	struct iovec iov = { xsave, sizeof(xsave) };
	size_t offset = lane * size;
	uint64_t value = 0;

	if (ptrace(PTRACE_GETREGSET, step->pid, NT_X86_XSTATE, &iov))
		err(1, "read vector registers");
	offset += offset < 16 ? XSAVE_XMM : XSAVE_YMM_HIGH - 16;
	memcpy(&value, xsave + offset + 16L * ZydisRegisterGetId(reg), size);
	return sign_extend(value, size * 8);
}

static uint64_t address(const struct step *step, const ZydisDecodedOperand *op,
			uint64_t index, int64_t extra)
{
	uint64_t addr = register_value(step, op->mem.base) +
			index * op->mem.scale + op->mem.disp.value + extra;

	/* The address-size prefix does not apply to the stack. */
	if (op->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
	    op->mem.segment != ZYDIS_REGISTER_SS)
		addr = low_bits(addr, step->insn.address_width);
	if (op->mem.segment == ZYDIS_REGISTER_FS)
		addr += step->regs.fs_base;
	if (op->mem.segment == ZYDIS_REGISTER_GS)
		addr += step->regs.gs_base;
	return addr;
}

static void add_access(struct step *step, uint64_t addr, unsigned int size,
		       bool store)
{
	step->accesses[step->nr_accesses++] =
		(struct access){ addr, size, store };
}

static void add_gather(struct step *step, const ZydisDecodedOperand *op)
{
	const char *name = ZydisMnemonicGetString(step->insn.mnemonic);
	size_t index_size = strstr(name, "gatherq") ? 8 : 4;
	size_t size = step->insn.raw.vex.W ? 8 : 4;
	size_t lanes = step->insn.avx.vector_length / 8 /
		       (size > index_size ? size : index_size);

	for (size_t i = 0; i < lanes; i++) {
		int64_t index = vector_lane(step, op->mem.index, i, index_size);

		if (vector_lane(step, step->ops[2].reg.value, i, size) < 0)
			add_access(step, address(step, op, index, 0), size,
				   false);
	}
}

/* The element size of a masked move; 0 for any other instruction. */
static size_t masked_size(const struct step *step)
{
	switch (step->insn.mnemonic) {
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
		return 1;
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
		return 4;
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		return 8;
	default:
		return 0;
	}
}

/* How far the true address lies from the one that the operand names. */
static int64_t implied_offset(const struct step *step,
			      const ZydisDecodedOperand *op, bool store)
{
	const ZydisDecodedOperand *bit = &step->ops[1];
	bool hidden = op->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
	int64_t size = op->size / 8;

	if (op->mem.base == ZYDIS_REGISTER_RSP && store) {
		if (hidden)
			return -size;
		if (step->insn.mnemonic == ZYDIS_MNEMONIC_POP)
			return size;
	}
	switch (step->insn.mnemonic) {
	case ZYDIS_MNEMONIC_XLAT:
		return (uint8_t)step->regs.rax;
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		if (bit->type != ZYDIS_OPERAND_TYPE_REGISTER)
			return 0;
		return (sign_extend(register_value(step, bit->reg.value),
				    op->size) >>
			3) &
		       -size;
	default:
		return 0;
	}
}

static void add_operand(struct step *step, const ZydisDecodedOperand *op,
			bool store)
{
	size_t size = masked_size(step);
	uint64_t addr;

	if (step->insn.avx.mask.reg > ZYDIS_REGISTER_K0)
		errx(1, "%#llx: AVX-512 masks are not handled", step->regs.rip);
	if (op->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
		add_gather(step, op);
		return;
	}
	addr = address(step, op, register_value(step, op->mem.index),
		       implied_offset(step, op, store));
	if (!size) {
		add_access(step, addr, op->size / 8, store);
		return;
	}
	for (size_t i = 0; i < op->size / 8 / size; i++)
		if (vector_lane(step, step->ops[1].reg.value, i, size) < 0)
			add_access(step, addr + i * size, size, store);
}

static bool is_hint(const struct step *step)
{
	const char *name = ZydisMnemonicGetString(step->insn.mnemonic);

	return !strcmp(name, "nop") || !strncmp(name, "prefetch", 8) ||
	       !strncmp(name, "clflush", 7) || !strcmp(name, "clwb");
}

static void add_operands(struct step *step, bool store)
{
	int actions = store ? ZYDIS_OPERAND_ACTION_MASK_WRITE :
			      ZYDIS_OPERAND_ACTION_MASK_READ;

	for (int i = 0; i < step->insn.operand_count; i++) {
		const ZydisDecodedOperand *op = &step->ops[i];

		if (op->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    op->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
		    (op->actions & actions))
			add_operand(step, op, store);
	}
}

static void decode(struct step *step, const ZydisDecoder *decoder)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	struct iovec local = { code, sizeof(code) };
	struct iovec remote = { (void *)step->regs.rip, sizeof(code) };
	ssize_t length = process_vm_readv(step->pid, &local, 1, &remote, 1, 0);

	if (length <= 0 ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, code, length,
					       &step->insn, step->ops)))
		errx(1, "%#llx: cannot decode", step->regs.rip);

	step->nr_accesses = 0;
	if (is_hint(step))
		return;
	/* xsave also reads its header, which is not worth an access. */
	if (!strstr(ZydisMnemonicGetString(step->insn.mnemonic), "xsave"))
		add_operands(step, false);
	add_operands(step, true);
}

/* How many times the step ran its instruction: rep may do none, or several. */
static uint64_t repeats(const struct step *step, uint64_t rcx_after)
{
	if (!(step->insn.attributes &
	      (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
	       ZYDIS_ATTRIB_HAS_REPNE)))
		return 1;
	return low_bits(step->regs.rcx - rcx_after, step->insn.address_width);
}

static void print_accesses(FILE *out, const struct step *step, uint64_t times)
{
	int direction = step->regs.eflags & EFLAGS_DF ? -1 : 1;

	for (uint64_t n = 0; n < times; n++) {
		for (int i = 0; i < step->nr_accesses; i++) {
			const struct access *access = &step->accesses[i];

			fprintf(out, "0x%llx,0x%" PRIx64 ",%u,%s\n",
				step->regs.rip,
				access->addr + n * access->size * direction,
				access->size, access->store ? "store" : "load");
		}
	}
}

static void print_instruction(FILE *out, const struct step *step,
			      uint64_t times)
{
	do
		fprintf(out, "0x%llx\n", step->regs.rip);
	while (times-- > 1);
}

typedef void printer(FILE *out, const struct step *step, uint64_t times);

static pid_t launch(char **argv)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
		errx(1, "cannot start %s", argv[0]);
	ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL);
	return pid;
}

/* Returns the wait status.  @print may be NULL. */
static int trace(pid_t pid, printer *print, FILE *out, uint64_t *total)
{
	struct step step = { .pid = pid };
	struct user_regs_struct after;
	ZydisDecoder decoder;
	int status, signal = 0;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	ptrace(PTRACE_GETREGS, pid, 0, &step.regs);
	decode(&step, &decoder);
	for (;;) {
		if (ptrace(PTRACE_SINGLESTEP, pid, 0, signal) ||
		    waitpid(pid, &status, 0) < 0)
			err(1, "step");
		if (WIFEXITED(status) && print)
			print(out, &step, 1);
		if (!WIFSTOPPED(status))
			return status;
		ptrace(PTRACE_GETREGS, pid, 0, &after);

		/* A page fault suspends a gather between two lanes. */
		if (WSTOPSIG(status) == SIGTRAP && after.rip == step.regs.rip &&
		    step.insn.meta.category == ZYDIS_CATEGORY_AVX2GATHER)
			continue;

		/* Neither a signal's arrival nor its delivery runs anything. */
		if (!signal && WSTOPSIG(status) == SIGTRAP) {
			uint64_t times = repeats(&step, after.rcx);

			*total += times * step.nr_accesses;
			if (print)
				print(out, &step, times);
		}
		signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
		step.regs = after;
		decode(&step, &decoder);
	}
}

int main(int argc, char **argv)
{
	bool count_only = argc > 1 && !strcmp(argv[1], "-c");
	bool instructions = argc > 1 && !strcmp(argv[1], "-i");
	printer *print = instructions ? print_instruction : print_accesses;
	int options = count_only || instructions;
	uint64_t total = 0;
	int status;
	FILE *out;

	argv += options;
	if (argc - options < 3)
		errx(2, "usage: oracle [-c | -i] OUTPUT PROGRAM [ARG...]");
	out = fopen(argv[1], "we");
	if (!out)
		err(1, "%s", argv[1]);
	status =
		trace(launch(argv + 2), count_only ? NULL : print, out, &total);
	if (count_only)
		fprintf(out, "%" PRIu64 "\n", total);
	if (fclose(out))
		err(1, "%s", argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
