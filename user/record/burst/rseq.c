// SPDX-License-Identifier: GPL-2.0
#include <linux/rseq.h>
#include <stddef.h>
#include <sys/ptrace.h>

#include "record/burst/rseq.h"
#include "util/alloc.h"

#define SEQUENCE_BYTES_MAX 4096
/* A descriptor lies in the same module as its code. */
#define MODULE_REACH (UINT64_C(1) << 30)
/* Setting up takes only a few instructions. */
#define PROLOGUE_BYTES 256

static bool read_descriptor(struct image *image, uint64_t address,
			    struct range *sequence)
{
	struct rseq_cs cs;

	if (!proc_read(image->memory_fd, address, &cs, sizeof(cs)))
		return false;
	*sequence = (struct range){ cs.start_ip,
				    cs.start_ip + cs.post_commit_offset };
	return !cs.version && cs.flags < 8 && cs.post_commit_offset &&
	       cs.post_commit_offset < SEQUENCE_BYTES_MAX &&
	       image_overlaps_code(image, cs.start_ip, 1) &&
	       image_overlaps_code(image, cs.abort_ip, 1);
}

static bool is_known(const struct image *image, uint64_t first, uint64_t last)
{
	for (size_t i = 0; i < image->nr_sequences; i++)
		if (last >= image->sequences[i].start &&
		    first < image->sequences[i].end)
			return true;
	return false;
}

static void learn(struct image *image, struct range sequence)
{
	if (is_known(image, sequence.start, sequence.start))
		return;
	image->sequences = xgrow(image->sequences, &image->sequences_capacity,
				 image->nr_sequences + 1, sizeof(sequence));
	image->sequences[image->nr_sequences++] = sequence;
}

/* Whether @value is the address of a descriptor for code near @pc. */
static bool names_sequence(struct image *image, uint64_t value, uint64_t pc,
			   uint64_t reach)
{
	struct range sequence;

	if (value % sizeof(struct rseq_cs) || value < 16 * PAGE_BYTES ||
	    value - pc + MODULE_REACH > 2 * MODULE_REACH ||
	    !read_descriptor(image, value, &sequence))
		return false;
	learn(image, sequence);
	return pc + reach >= sequence.start && pc < sequence.end + reach;
}

void rseq_read_section(struct image *image, struct text *text)
{
	const struct module *module = text->module;
	uint64_t end, bias;

	if (text->rseq_known || !module->rseq_size ||
	    !image_segment(image, text, &end, &bias))
		return;
	/* Descriptors make sense only once the loader has relocated them. */
	for (uint64_t at = 0; at < module->rseq_size;
	     at += sizeof(struct rseq_cs)) {
		struct range sequence;

		if (read_descriptor(image, bias + module->rseq_address + at,
				    &sequence)) {
			learn(image, sequence);
			text->rseq_known = true;
		}
	}
}

bool rseq_involves(struct image *image, const struct x86_insn *insn)
{
	/* The store that arms a sequence is the instruction just before it. */
	if (is_known(image, insn->pc, x86_next_pc(insn)))
		return true;
	if (insn->lea_reg != NO_REG && insn->rip_relative)
		return names_sequence(image, insn->operand.disp, insn->pc,
				      MODULE_REACH);
	return insn->moves_immediate &&
	       names_sequence(image, insn->immediate, insn->pc, MODULE_REACH);
}

static uint64_t armed_descriptor(const struct image *image, pid_t tid)
{
	struct __ptrace_rseq_configuration config;
	uint64_t address;

	if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof(config),
		   &config) <= 0 ||
	    !config.rseq_abi_pointer ||
	    !proc_read(image->memory_fd,
		       config.rseq_abi_pointer + offsetof(struct rseq, rseq_cs),
		       &address, sizeof(address)))
		return 0;
	return address;
}

bool rseq_holds_thread(struct image *image, pid_t tid,
		       const struct user_regs_struct *regs)
{
	const uint64_t values[] = {
		regs->rax, regs->rcx, regs->rdx, regs->rbx, regs->rbp,
		regs->rsi, regs->rdi, regs->r8,	 regs->r9,  regs->r10,
		regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
	};
	uint64_t armed = armed_descriptor(image, tid);
	size_t known = image->nr_sequences;
	struct range sequence;
	bool near = false;

	if (armed && read_descriptor(image, armed, &sequence))
		learn(image, sequence);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		near |= names_sequence(image, values[i], regs->rip,
				       PROLOGUE_BYTES);
	image->sequences_changed |= image->nr_sequences != known;
	return near || is_known(image, regs->rip, regs->rip);
}
