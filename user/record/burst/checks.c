// SPDX-License-Identifier: GPL-2.0
#include "record/burst/checks.h"
#include "record/burst/probe.h"
#include "util/order.h"

struct placement {
	const struct run *run;
	struct cache *cache;
	const struct source_request *request;
	struct run_block *blocks;
	size_t count;
};

/*
 * That the flags are overwritten later is not enough: the handler of a fault on
 * the way there would see them. A log is tested before its block begins.
 */
static const struct step *
find_dead_flags(enum tier tier, const struct step *step, const struct step *end)
{
	for (; step < end; step++) {
		const struct x86_insn *insn = &step->insn;

		if (insn->never_faults && !insn->flags_read &&
		    insn->flags_written == X86_STATUS_FLAGS)
			return step;
		if (tier == TIER_LOG)
			break;
	}
	return NULL;
}

static size_t list_blocks(const struct run *run, struct run_block *blocks)
{
	const struct step *step = run->steps, *stop = step + run->count;
	struct run_block *block = blocks;

	for (; step < stop; block++) {
		*block = (struct run_block){ .first = step };
		do
			block->charge += probe_charge(run->tier, &step->insn);
		while (++step < stop && !step->starts_block);
		block->end = step;
		block->dead_flags =
			find_dead_flags(run->tier, block->first, step);
	}
	return block - blocks;
}

static struct run_block *block_at(const struct placement *p, uint64_t pc)
{
	size_t at = FIRST_WHERE(i, p->count, p->blocks[i].first->insn.pc >= pc);

	return at < p->count && p->blocks[at].first->insn.pc == pc ?
		       &p->blocks[at] :
		       NULL;
}

/* Whether a block here can spend the budget at all. */
static bool is_counted(const struct placement *p, const struct run_block *block)
{
	return p->run->tier == TIER_COUNT &&
	       (step_is_recorded(block->first, p->request) ||
		p->request->mode == MODE_TIMED);
}

static bool is_cheap(const struct placement *p, const struct run_block *block)
{
	return block->dead_flags && is_counted(p, block);
}

/* Returns false if it can go on outside the run, or backwards. */
static bool find_successors(const struct placement *p,
			    const struct run_block *block,
			    struct run_block *successors[2])
{
	const struct step *last = block->end - 1;
	size_t count = 0;

	if (step_continues(last))
		successors[count++] = block_at(p, x86_next_pc(&last->insn));
	if (insn_jumps_directly(&last->insn))
		successors[count++] = block_at(p, last->insn.target);
	if (!count)
		return false;
	successors[1] = successors[count - 1];
	return successors[0] && successors[1] && successors[0] > block &&
	       successors[1] > block;
}

static bool returns(const struct run_block *block)
{
	return block->end[-1].insn.flow == FLOW_RETURN;
}

static bool can_pass_on(const struct placement *p,
			const struct run_block *block)
{
	struct run_block *successors[2];

	return is_counted(p, block) &&
	       (block->dead_flags || returns(block) ||
		(find_successors(p, block, successors) &&
		 successors[0]->can_pass_on && successors[1]->can_pass_on));
}

/* Either end of a backward jump will do for its test. */
static void close_loop(const struct placement *p, struct run_block *block)
{
	uint64_t pc = block->end[-1].insn.target;
	struct run_block *target = block_at(p, pc);
	const struct entry *entry =
		target ? NULL : cache_find(p->cache, p->run->tier, pc);

	if (entry && entry->checked)
		return;
	if (is_cheap(p, block) && !(target && is_cheap(p, target)))
		block->checks = true;
	else if (target)
		target->is_checked = true;
}

static void check_from(const struct placement *p, struct run_block *block)
{
	struct run_block *successors[2];

	if (block->dead_flags || !block->can_pass_on) {
		block->checks = true;
	} else if (find_successors(p, block, successors)) {
		successors[0]->is_checked = true;
		successors[1]->is_checked = true;
	}
}

size_t checks_place(const struct run *run, struct cache *cache,
		    const struct source_request *request,
		    struct run_block *blocks)
{
	const struct placement p = { run, cache, request, blocks,
				     list_blocks(run, blocks) };
	bool has_check = false;

	for (size_t i = p.count; run->tier == TIER_COUNT && i--;) {
		blocks[i].can_pass_on = can_pass_on(&p, &blocks[i]);
		blocks[i].is_checked |= blocks[i].first->wants_check;
		if (block_leaves_check(&blocks[i]))
			close_loop(&p, &blocks[i]);
	}
	for (struct run_block *block = blocks; block < blocks + p.count;
	     block++) {
		if (!is_counted(&p, block)) {
			block->checks = block->charge;
			block->is_checked = true;
			continue;
		}
		if (block->is_checked)
			check_from(&p, block);
		block->checks |=
			!has_check && block->charge && block->dead_flags;
		block->is_checked |= block->checks;
		has_check |= block->checks;
	}
	return p.count;
}
