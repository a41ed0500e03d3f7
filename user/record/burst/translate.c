// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/block.h"
#include "record/burst/checks.h"
#include "record/burst/gate.h"
#include "record/burst/hook.h"
#include "record/burst/link.h"
#include "record/burst/note.h"
#include "record/burst/plain.h"
#include "record/burst/probe.h"
#include "record/burst/sieve.h"
#include "record/burst/transfer.h"
#include "record/burst/translate.h"
#include "util/alloc.h"

#define LOOP_ALIGNMENT 32
/* A longer loop gains less than the padding before it costs. */
#define ALIGNED_LOOP_BYTES_MAX 64
#define UNROLL_COPIES 4
#define UNROLL_STEPS_MAX 12
/* A window sees little of the code around it, so its runs are shorter. */
#define LOG_RUN_STEPS 64
#define AHEAD_STEPS 160

/* The half of a paired call that is emitted after the run. */
struct call {
	const struct x86_insn *insn;
	struct state state;
	uint32_t site;
};

/* One request, which gets more than it asks for. */
struct order {
	struct cache *cache;
	struct image *image;
	enum tier tier;
	size_t steps; /* translated so far */
	size_t nr_ahead;
	uint64_t ahead[16];
};

struct translation {
	struct emitter e;
	struct run run;
	struct image *image;
	const struct source_request *request;
	struct linker linker;
	const struct run_block *block; /* the one being emitted */
	bool may_have_sequel;
	uint64_t sequel; /* where the run's code goes on, into the next; or 0 */
	size_t nr_blocks, nr_calls;
	struct run_block blocks[RUN_STEPS_MAX];
	struct call calls[RUN_STEPS_MAX];
};

static void go_to(struct translation *t, uint64_t target, bool wants_check)
{
	t->e.state = state_between_blocks(target);
	link_jump(&t->linker, CC_ALWAYS, target, wants_check);
}

static void emit_plain(struct translation *t, const struct step *step)
{
	if (step->mark) {
		plain_emit_mark(&t->e, &t->run, step);
		link_table_entry(&t->linker, t->e.state.pc);
		return;
	}
	if (t->run.tier == TIER_COUNT && t->request->mode != MODE_TIMED &&
	    insn_is_repeated(&step->insn))
		gate_string(&t->e, step->insn.nr_accesses);
	plain_emit(&t->e, &t->run, step);
}

/* The stub that binds a symbol is left out after the first call. */
static bool binds_lazily(struct image *image, struct text *text, uint64_t pc)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	const uint8_t push_immediate = 0x68;
	uint8_t buffer[sizeof(endbr64) + 1];
	size_t size = sizeof(buffer);
	const uint8_t *code = image_code(image, text, pc, buffer, &size);

	if (size < sizeof(buffer))
		return false;
	if (!memcmp(code, endbr64, sizeof(endbr64)))
		code += sizeof(endbr64);
	return *code == push_immediate;
}

/* Where a transfer through a fixed address, as in a PLT, is likely to go; or 0. */
static uint64_t predict_target(const struct translation *t,
			       const struct x86_insn *insn)
{
	struct text *text;
	uint64_t target;

	if (!tier_pairs_calls(t->run.tier) || !insn->rip_relative ||
	    insn->operand.segment != SEG_FLAT ||
	    !proc_read(t->image->memory_fd, insn->operand.disp, &target,
		       sizeof(target)))
		return 0;
	text = image_text_at(t->image, target);
	if (text == t->run.text && binds_lazily(t->image, text, target))
		return 0;
	return text ? target : 0;
}

/* To the address in r10. Returns the likely one, for which it falls through. */
static uint64_t emit_indirect(struct translation *t,
			      const struct x86_insn *insn)
{
	uint64_t target = predict_target(t, insn);

	if (target)
		transfer_expect(&t->e, t->run.tier, target);
	else
		transfer_jump(&t->e, t->run.tier);
	return target;
}

static void emit_indirect_jump(struct translation *t, const struct step *step)
{
	const struct entry *entry;
	uint64_t target;

	transfer_load_target(&t->e, &step->insn);
	target = emit_indirect(t, &step->insn);
	if (!target)
		return;
	/* After a PLT's stub, the function itself can follow with no jump. */
	entry = cache_find(t->e.cache, t->run.tier, target);
	if (t->may_have_sequel && t->nr_blocks == 1 &&
	    !(entry && entry->body) && target != t->run.steps->insn.pc)
		t->sequel = target;
	else
		go_to(t, target, false);
}

static void emit_call_tail(struct translation *t, const struct x86_insn *insn)
{
	struct emitter *e = &t->e;
	uint32_t literal = transfer_push_return(e, x86_next_pc(insn));
	uint64_t target = insn->target;

	if (insn->flow == FLOW_CALL) {
		e->state.pc = target;
		e->state.pending = 0;
		e->state.flags &= ~STATE_IN_BLOCK;
		emit_settle(e);
	} else {
		target = emit_indirect(t, insn);
	}
	if (target || insn->flow == FLOW_CALL)
		go_to(t, target, false);
	transfer_place_literal(e, literal, x86_next_pc(insn));
}

static void emit_call(struct translation *t, const struct x86_insn *insn)
{
	struct emitter *e = &t->e;
	struct call *call = &t->calls[t->nr_calls];

	if (insn->flow == FLOW_CALL_INDIRECT)
		transfer_load_target(e, insn);
	if (!tier_pairs_calls(t->run.tier)) {
		emit_call_tail(t, insn);
		link_table_entry(&t->linker, x86_next_pc(insn));
		return;
	}
	if (transfer_fits_prologue(e, insn)) {
		transfer_pass_return(e, x86_next_pc(insn));
		link_call(&t->linker, insn->target);
	} else {
		call->insn = insn;
		call->site = transfer_paired_call(e);
		call->state = e->state;
		t->nr_calls++;
	}
	transfer_accept(e, x86_next_pc(insn), e->cache->lookup[t->run.tier]);
}

/* loop and jrcxz hop over a short jump to reach a long one. */
static void emit_loop(struct translation *t, const struct x86_insn *insn)
{
	struct x86_code code = x86_relocate(insn, 0);
	struct emitter *e = &t->e;
	uint32_t hop;

	code.bytes[code.length - 1] = 2;
	emit(e, code);
	e->state.pc = x86_next_pc(insn);
	emit(e, X86_CODE(0xeb, 0));
	hop = emit_offset(e);
	e->state.pc = insn->target;
	emit_mirror(e, REG_BIT(RCX));
	go_to(t, insn->target, block_leaves_check(t->block));
	e->cache->code[hop - 1] = emit_offset(e) - hop;
	e->state.pc = x86_next_pc(insn);
	emit_mirror(e, REG_BIT(RCX));
}

static bool is_next_block(const struct translation *t, uint64_t pc)
{
	return t->block + 1 < t->blocks + t->nr_blocks &&
	       t->block->end->insn.pc == pc;
}

static void emit_transfer(struct translation *t, const struct step *step)
{
	const struct x86_insn *insn = &step->insn;
	struct emitter *e = &t->e;

	emit_reclaim_r11(e);
	if (step->may_leave_allocator && t->run.tier != TIER_LOG)
		hook_return(e);
	sieve_before(e, t->run.text, step);
	emit_reclaim_r11(e);
	probe_before(e, t->run.tier, step);
	switch (insn->flow) {
	case FLOW_BRANCH:
		link_jump(&t->linker, insn->condition, insn->target,
			  block_leaves_check(t->block));
		break;
	case FLOW_LOOP:
		emit_loop(t, insn);
		break;
	case FLOW_JUMP:
		if (!is_next_block(t, insn->target))
			go_to(t, insn->target, block_leaves_check(t->block));
		break;
	case FLOW_JUMP_INDIRECT:
		emit_indirect_jump(t, step);
		break;
	case FLOW_CALL:
	case FLOW_CALL_INDIRECT:
		emit_call(t, insn);
		break;
	case FLOW_RETURN:
		transfer_return(e, t->run.tier, insn);
		break;
	case FLOW_SYSCALL:
		emit_exit(e, runtime_syscall);
		link_table_entry(&t->linker, x86_next_pc(insn));
		break;
	default:
		emit_exit(e, runtime_barrier);
	}
	e->state = state_between_blocks(x86_next_pc(insn));
}

static void emit_steps(struct translation *t, const struct step *step,
		       const struct step *end)
{
	const struct step *sieved_end = end;

	while (sieved_end > step && !sieved_end[-1].insn.nr_accesses)
		sieved_end--;
	for (; step < end; step++) {
		if (step->insn.flow != FLOW_NEXT &&
		    step->insn.flow != FLOW_TRAP)
			emit_transfer(t, step);
		else
			emit_plain(t, step);
		if (step + 1 >= sieved_end)
			emit_unspill(&t->e, RCX);
	}
}

static bool is_tight_loop(const struct translation *t, const struct step *first,
			  const struct step *end)
{
	const struct x86_insn *last = &end[-1].insn;

	if (t->run.tier != TIER_COUNT || last->flow != FLOW_BRANCH ||
	    last->target != first->insn.pc || end - first > UNROLL_STEPS_MAX)
		return false;
	for (const struct step *step = first; step < end; step++)
		if (step->insn.regs_used & REG_BIT(R11) ||
		    probe_charge(TIER_COUNT, &step->insn) !=
			    step->insn.nr_accesses)
			return false;
	return true;
}

/*
 * Goes on from @rest of the first copy. One charge serves all copies; an early
 * exit gives back what is left of it.
 */
static void emit_unrolled(struct translation *t, const struct step *first,
			  const struct step *rest, const struct step *end,
			  int charge)
{
	const struct x86_insn *branch = &end[-1].insn;
	struct emitter *e = &t->e;
	uint32_t exits[UNROLL_COPIES - 1];

	for (int copy = 0; copy < UNROLL_COPIES - 1; copy++) {
		emit_steps(t, copy ? first : rest, end - 1);
		exits[copy] = emit_jump(e, branch->condition ^ 1, 0);
		e->state.pc = first->insn.pc;
	}
	emit_steps(t, first, end);
	emit_charge(e, (UNROLL_COPIES - 1) * charge);
	for (int copy = 0; copy < UNROLL_COPIES - 1; copy++) {
		cache_patch(e->cache, exits[copy], emit_offset(e));
		emit_charge(e, -charge);
	}
}

static void emit_guard(struct translation *t, const struct step *first)
{
	if (!t->request->callees || t->run.tier == TIER_IDLE)
		return;
	if (t->run.tier == TIER_OUTSIDE && first->guarded)
		gate_enter_guard(&t->e, first->enters_guard);
	else if (t->run.tier != TIER_OUTSIDE && !first->guarded)
		gate_leave_guard(&t->e);
}

static void log_block(struct translation *t, const struct step *first,
		      const struct step *end, int charge)
{
	struct emitter *e = &t->e;

	if (charge)
		probe_log_block(e,
				block_add(e->cache, t->run.text, first, end));
	else if (step_is_recorded(first, t->request) &&
		 first->insn.flow != FLOW_UNSUPPORTED)
		note_block(e, block_add(e->cache, t->run.text, first, end));
}

static bool has_accesses(const struct step *step, const struct step *end)
{
	while (step < end && !step->insn.nr_accesses)
		step++;
	return step < end;
}

static void emit_hooks(struct translation *t, const struct step *first)
{
	if (first->enters)
		hook_entry(&t->e, first->enters);
	if (first->may_leave_allocator && t->run.tier == TIER_LOG) {
		hook_return(&t->e);
		emit_unspill(&t->e, RCX);
	}
}

static void align_loop(struct translation *t, const struct step *first,
		       bool unrolls)
{
	if (unrolls)
		emit_align(&t->e, LOOP_ALIGNMENT);
	else if (first->loop_bytes && t->run.tier != TIER_LOG &&
		 first->loop_bytes <= ALIGNED_LOOP_BYTES_MAX)
		emit_align(&t->e, LOOP_ALIGNMENT / 2);
}

static void emit_block(struct translation *t, const struct run_block *block)
{
	const struct step *first = block->first, *end = block->end, *rest;
	const struct step *dead = block->dead_flags;
	bool checks = block->checks;
	int charge = block->charge;
	bool unrolls = charge && is_tight_loop(t, first, end);
	struct emitter *e = &t->e;
	struct entry *entry;

	t->block = block;
	e->stale = 0;
	e->state = state_between_blocks(first->insn.pc);
	align_loop(t, first, unrolls);
	entry = cache_entry(e->cache, t->run.tier, first->insn.pc);
	entry->body = emit_offset(e);
	entry->checked = block->is_checked;

	emit_guard(t, first);
	if (t->run.tier == TIER_AWAIT && has_accesses(first, end)) {
		emit_exit(e, runtime_spent);
		return;
	}
	emit_hooks(t, first);
	rest = checks && dead ? dead : first;
	emit_steps(t, first, rest);
	if (checks)
		gate_charge(e, unrolls ? UNROLL_COPIES * charge : charge,
			    !dead);
	else
		emit_charge(e, charge);
	if (t->run.tier == TIER_LOG)
		log_block(t, first, end, charge);
	if (unrolls)
		emit_unrolled(t, first, rest, end, charge);
	else
		emit_steps(t, rest, end);
	emit_reclaim_r11(e);
}

static void emit_run(struct translation *t)
{
	for (size_t i = 0; i < t->nr_blocks; i++) {
		const struct step *end = t->blocks[i].end;
		uint64_t next = x86_next_pc(&end[-1].insn);

		emit_block(t, &t->blocks[i]);
		if (step_continues(end - 1) && !is_next_block(t, next))
			go_to(t, next, false);
	}
	for (const struct call *call = t->calls; call < t->calls + t->nr_calls;
	     call++) {
		cache_patch(t->e.cache, call->site, emit_offset(&t->e));
		t->e.state = call->state;
		transfer_unpair(&t->e);
		emit_call_tail(t, call->insn);
	}
}

static void begin_run(struct translation *t, const struct order *order,
		      uint64_t pc)
{
	struct cache *cache = order->cache;
	enum tier tier = order->tier;

	t->image = order->image;
	t->request = order->image->modules->request;
	t->e = (struct emitter){
		.cache = cache,
		.area = &cache->areas[tier == TIER_LOG ? AREA_LOG : AREA_HOT],
		.state = state_between_blocks(pc),
		.call_charge = tier == TIER_COUNT && t->request->stores,
		.sieves =
			tier == TIER_COUNT && t->request->mode == MODE_SPATIAL,
	};
	if (tier_pairs_calls(tier))
		t->e.mirrored = REG_BIT(R10) | (t->e.sieves ? REG_BIT(RCX) : 0);
	t->run.tier = tier;
	t->run.text = image_text_at(t->image, pc);
	t->run.count = 0;
	t->nr_calls = 0;
	t->may_have_sequel = true;
	t->sequel = 0;
	link_begin(&t->linker, &t->e, &t->run);
}

static void translate_run(struct translation *t, uint64_t pc)
{
	scan_run(&t->run, t->e.cache, t->image, pc,
		 t->run.tier == TIER_LOG ? LOG_RUN_STEPS : RUN_STEPS_MAX);
	t->nr_blocks = checks_place(&t->run, t->e.cache, t->request, t->blocks);
	emit_run(t);
}

static bool has_body(const struct order *order, uint64_t pc)
{
	const struct entry *entry = cache_find(order->cache, order->tier, pc);

	return entry && entry_serves(entry, entry->wants_check);
}

/* Publishes a run, and notes the missing code that it leads to. */
static void end_run(struct translation *t, struct order *order)
{
	const struct linker *linker = &t->linker;

	link_publish(&t->linker);
	order->steps += t->run.count;
	for (const struct jump *jump = linker->jumps;
	     jump < linker->jumps + linker->nr_jumps &&
	     order->nr_ahead < ARRAY_SIZE(order->ahead);
	     jump++)
		if (image_text_at(t->image, jump->target) == t->run.text &&
		    !has_body(order, jump->target))
			order->ahead[order->nr_ahead++] = jump->target;
}

static void translate_from(struct order *order, uint64_t pc, bool indirect)
{
	struct translation t, sequel;

	begin_run(&t, order, pc);
	if (indirect)
		link_table_entry(&t.linker, pc);
	if (has_body(order, pc)) {
		go_to(&t, pc, false);
	} else {
		if (!indirect)
			link_prologue(&t.linker, pc);
		translate_run(&t, pc);
	}
	/* It ends the first run's code, which cannot be published before. */
	if (t.sequel) {
		begin_run(&sequel, order, t.sequel);
		sequel.may_have_sequel = false;
		translate_run(&sequel, t.sequel);
		end_run(&sequel, order);
	}
	end_run(&t, order);
}

/*
 * Most code that a thread can reach, it does reach, and a request costs as much
 * as some 50 instructions. But a window ends soon.
 */
static bool looks_ahead(const struct order *order)
{
	enum record_mode mode = order->image->modules->request->mode;

	return order->steps < AHEAD_STEPS && cache_has_room(order->cache) &&
	       mode != MODE_TIMED && order->tier != TIER_AWAIT &&
	       (order->tier != TIER_LOG || mode == MODE_FULL);
}

uint64_t translate(struct cache *cache, struct image *image, enum tier tier,
		   uint64_t pc, bool indirect)
{
	struct order order = { .cache = cache, .image = image, .tier = tier };

	if (has_body(&order, pc) &&
	    (!indirect || cache_find(cache, tier, pc)->in_table))
		return cache->base + cache_find(cache, tier, pc)->body;
	if (!image_text_at(image, pc))
		return 0;
	transfer_prepare(cache, tier);
	translate_from(&order, pc, indirect);
	for (size_t i = 0; i < order.nr_ahead && looks_ahead(&order); i++)
		if (!has_body(&order, order.ahead[i]))
			translate_from(&order, order.ahead[i], false);
	cache_use_huge_pages(cache);
	return cache->base + cache_find(cache, tier, pc)->body;
}
