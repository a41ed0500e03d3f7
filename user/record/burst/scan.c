// SPDX-License-Identifier: GPL-2.0
#include <memsamp/roi.h>
#include <unistd.h>

#include "record/burst/rseq.h"
#include "record/burst/scan.h"

/* Code this close to a branch that leads there is likely to be needed soon. */
#define SKIP_BYTES_MAX 64

/* The kernel knows a uprobe's int3 by its address: a copy would be a SIGTRAP. */
static bool is_planted_trap(const struct text *text,
			    const struct x86_insn *insn)
{
	uint8_t original;

	return insn->flow == FLOW_TRAP &&
	       (pread(text->module->fd, &original, 1,
		      (off_t)text_offset(text, insn->pc)) != 1 ||
		original != *insn->bytes);
}

static enum mst_cause decode_checked(struct image *image, struct text *text,
				     uint64_t pc, struct x86_insn *insn)
{
	uint8_t buffer[X86_LENGTH_MAX];
	size_t size = sizeof(buffer);
	const uint8_t *code = image_code(image, text, pc, buffer, &size);

	x86_memo_decode(&image->modules->memo, insn, pc, code, size);
	rseq_read_section(image, text);
	if (insn->flow == FLOW_UNSUPPORTED || is_planted_trap(text, insn))
		return MST_CAUSE_INSTRUCTION;
	return rseq_involves(image, insn) ? MST_CAUSE_RSEQ : MST_CAUSE_NONE;
}

enum mst_cause scan_barrier(struct image *image, uint64_t pc)
{
	struct text *text = image_text_at(image, pc);
	struct x86_insn insn;

	return text ? decode_checked(image, text, pc, &insn) : MST_CAUSE_JIT;
}

/* C marks a region with a nop, Fortran with a store: see memsamp/roi.h. */
static int8_t region_mark(const struct x86_insn *insn)
{
	int64_t value = 0;

	if (insn->is_nop)
		value = insn->operand.disp;
	else if (insn->moves_immediate && insn->nr_accesses)
		value = insn->immediate;
	if (value == MEMSAMP_ROI_BEGIN_VALUE)
		return 1;
	return value == MEMSAMP_ROI_END_VALUE ? -1 : 0;
}

static void keep_accesses(struct x86_insn *insn, bool loads, bool stores)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < insn->nr_accesses; i++)
		if (insn->accesses[i].store ? stores : loads)
			insn->accesses[kept++] = insn->accesses[i];
	insn->nr_accesses = kept;
}

/* A hypervisor may take any register from vmcall and its kin, or port I/O. */
static bool may_call_hypervisor(const struct x86_insn *insn)
{
	const uint8_t *bytes = insn->bytes;

	if (insn->length == 3)
		return bytes[0] == 0x0f && bytes[1] == 0x01;
	return insn->length < 3 && !insn->regs_replaced &&
	       (bytes[insn->length - 1] & 0xfc) == 0xec;
}

static void scan_step(struct run *run, struct image *image, uint64_t pc,
		      struct step *step)
{
	const struct source_request *request = image->modules->request;
	uint64_t offset = text_offset(run->text, pc);
	bool recorded = run->tier != TIER_IDLE && run->tier != TIER_OUTSIDE;
	const struct symbol_range *guard;
	const struct map *allocator;

	if (decode_checked(image, run->text, pc, &step->insn)) {
		step->insn.flow = FLOW_UNSUPPORTED;
		step->insn.nr_accesses = 0;
	}
	if (may_call_hypervisor(&step->insn)) {
		step->insn.regs_used |= REG_BIT(RCX) | REG_BIT(R10);
		step->insn.regs_written |= REG_BIT(RCX) | REG_BIT(R10);
	}
	allocator = &run->text->module->allocator;
	guard = guarded_range_at(&run->text->module->guarded, offset);
	step->guarded = guard;
	step->enters_guard = guard && guard->is_entry && guard->start == offset;
	step->mark = request->roi ? region_mark(&step->insn) : 0;
	step->enters = allocator_function_at(allocator, offset);
	step->may_leave_allocator =
		allocator->count && step->insn.flow == FLOW_RETURN;
	/* A hook may leave for the runtime, and a log has only whole blocks. */
	step->starts_block = step->enters || (step->may_leave_allocator &&
					      run->tier == TIER_LOG);
	step->loop_bytes = 0;

	/* A timed window must count everything to know its speed. */
	if (step->mark || (request->nr_functions && !guard &&
			   !request->callees && request->mode != MODE_TIMED))
		recorded = false;
	keep_accesses(&step->insn, recorded && request->loads,
		      recorded && request->stores);
}

static bool is_translated(struct cache *cache, enum tier tier, uint64_t pc)
{
	const struct entry *entry = cache_find(cache, tier, pc);

	return entry && entry->body;
}

/* The nearest untranslated place from @pc on that the run jumps to, or 0. */
static uint64_t next_target(const struct run *run, struct cache *cache,
			    uint64_t pc)
{
	uint64_t nearest = pc + SKIP_BYTES_MAX;

	for (size_t i = 0; i < run->count; i++) {
		const struct x86_insn *insn = &run->steps[i].insn;

		if (insn_jumps_directly(insn) && insn->target >= pc &&
		    insn->target < nearest &&
		    !is_translated(cache, run->tier, insn->target))
			nearest = insn->target;
	}
	return nearest < pc + SKIP_BYTES_MAX ? nearest : 0;
}

struct step *run_find(struct run *run, uint64_t pc)
{
	size_t low = 0, high = run->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (run->steps[middle].insn.pc == pc)
			return &run->steps[middle];
		if (run->steps[middle].insn.pc < pc)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static void find_blocks(struct run *run)
{
	unsigned int length = 0;

	for (size_t i = 0; i < run->count; i++) {
		const struct x86_insn *insn = &run->steps[i].insn;
		struct step *target = insn_jumps_directly(insn) ?
					      run_find(run, insn->target) :
					      NULL;

		if (target) {
			target->starts_block = true;
			if (insn->target <= insn->pc)
				target->loop_bytes =
					x86_next_pc(insn) - insn->target;
		}
	}
	run->steps[0].starts_block = true;
	for (size_t i = 1; i < run->count; i++) {
		struct step *step = &run->steps[i], *before = step - 1;

		if (before->insn.flow != FLOW_NEXT || before->mark ||
		    before->guarded != step->guarded || step->enters_guard ||
		    x86_next_pc(&before->insn) != step->insn.pc ||
		    (run->tier == TIER_LOG &&
		     (++length == BLOCK_STEPS_MAX || insn_varies(&step->insn) ||
		      insn_varies(&before->insn))))
			step->starts_block = true;
		if (step->starts_block)
			length = 0;
	}
}

static void find_last_writes(struct run *run)
{
	unsigned int later = 0;

	for (size_t i = run->count; i--;) {
		struct step *step = &run->steps[i];

		step->last_writes = step->insn.regs_written & ~later;
		later |= step->insn.flow == FLOW_NEXT ? step->last_writes : 0;
		if (step->starts_block)
			later = 0;
	}
}

static void find_links(struct step *step, const struct entry *entry)
{
	step->is_awaited = entry && (entry->links || entry->callers);
	step->wants_check = entry && entry->wants_check;
	step->starts_block |= step->is_awaited;
}

void scan_run(struct run *run, struct cache *cache, struct image *image,
	      uint64_t pc, size_t limit)
{
	run->count = 0;
	do {
		struct step *step = &run->steps[run->count++];

		scan_step(run, image, pc, step);
		if (step->insn.target)
			cache_prefetch(cache, run->tier, step->insn.target);
		find_links(step, cache_find(cache, run->tier, pc));
		pc = x86_next_pc(&step->insn);
		if (!step_continues(step) || step->insn.flow == FLOW_TRAP ||
		    is_translated(cache, run->tier, pc))
			pc = next_target(run, cache, pc);
	} while (pc && pc < run->text->mapping.end && run->count < limit);
	find_blocks(run);
	find_last_writes(run);
}
