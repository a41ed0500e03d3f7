// SPDX-License-Identifier: GPL-2.0
#include "record/burst/block.h"
#include "record/burst/gate.h"
#include "record/burst/hook.h"
#include "record/burst/note.h"
#include "record/burst/plain.h"
#include "record/burst/probe.h"
#include "record/burst/sieve.h"
#include "record/burst/transfer.h"
#include "record/burst/translate.h"

#define LOOP_ALIGNMENT 32
#define UNROLL_COPIES 4
#define UNROLL_STEPS_MAX 12
/* A window sees little of the code around it, so its runs are shorter. */
#define LOG_RUN_STEPS 64

struct jump {
	uint64_t target;
	uint32_t site;
	bool closes_loop;
};

/* The half of a paired call that is emitted after the run. */
struct call {
	const struct x86_insn *insn;
	struct state state;
	uint32_t site;
};

struct table_entry {
	uint64_t pc;
	uint32_t offset;
};

struct translation {
	struct emitter e;
	struct run run;
	const struct source_request *request;
	bool owes_check;
	size_t nr_jumps, nr_calls, nr_table_entries;
	struct jump jumps[2 * RUN_STEPS_MAX];
	struct call calls[RUN_STEPS_MAX];
	struct table_entry table_entries[RUN_STEPS_MAX + 1];
};

static bool entry_serves(const struct entry *entry, bool closes_loop)
{
	return entry && entry->body && (entry->checked || !closes_loop);
}

static void jump_to(struct translation *t, unsigned int condition,
		    uint64_t target, bool closes_loop)
{
	const struct entry *entry = cache_find(t->e.cache, t->run.tier, target);
	struct jump *jump = &t->jumps[t->nr_jumps];
	const struct step *ahead;

	if (entry_serves(entry, closes_loop)) {
		emit_jump(&t->e, condition, entry->body);
		return;
	}
	ahead = run_find(&t->run, target);
	*jump = (struct jump){ .target = target, .closes_loop = closes_loop };
	jump->site = ahead && ahead->starts_block ?
			     emit_jump(&t->e, condition, 0) :
			     emit_live_jump(&t->e, condition);
	t->nr_jumps++;
}

static void go_to(struct translation *t, uint64_t target, bool closes_loop)
{
	t->e.state = state_between_blocks(target);
	jump_to(t, CC_ALWAYS, target, closes_loop);
}

/* Lets indirect transfers reach the code that follows. */
static void add_table_entry(struct translation *t, uint64_t pc)
{
	struct entry *entry = cache_entry(t->e.cache, t->run.tier, pc);

	t->e.state = state_between_blocks(pc);
	if (entry->in_table)
		return;
	entry->in_table = true;
	t->table_entries[t->nr_table_entries++] =
		(struct table_entry){ pc, emit_offset(&t->e) };
	transfer_accept(&t->e, pc, *cache_bucket(t->e.cache, t->run.tier, pc));
}

static void emit_plain(struct translation *t, const struct step *step)
{
	if (step->mark) {
		plain_emit_mark(&t->e, &t->run, step);
		add_table_entry(t, t->e.state.pc);
		return;
	}
	if (t->run.tier == TIER_COUNT && t->request->mode != MODE_TIMED &&
	    insn_is_repeated(&step->insn))
		gate_string(&t->e, step->insn.nr_accesses);
	plain_emit(&t->e, &t->run, step);
}

static void emit_call_tail(struct translation *t, const struct x86_insn *insn)
{
	struct emitter *e = &t->e;
	uint32_t literal = transfer_push_return(e, x86_next_pc(insn));

	if (insn->flow == FLOW_CALL) {
		e->state.pc = insn->target;
		e->state.pending = 0;
		e->state.flags &= ~STATE_IN_BLOCK;
		emit_settle(e);
		go_to(t, insn->target, false);
	} else {
		transfer_jump(e, t->run.tier);
	}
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
		add_table_entry(t, x86_next_pc(insn));
		return;
	}
	call->insn = insn;
	call->site = transfer_paired_call(e);
	call->state = e->state;
	t->nr_calls++;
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
	emit_mirror_rcx(e);
	go_to(t, insn->target, insn->target <= insn->pc);
	e->cache->code[hop - 1] = emit_offset(e) - hop;
	e->state.pc = x86_next_pc(insn);
	emit_mirror_rcx(e);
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
		jump_to(t, insn->condition, insn->target,
			insn->target <= insn->pc);
		break;
	case FLOW_LOOP:
		emit_loop(t, insn);
		break;
	case FLOW_JUMP:
		go_to(t, insn->target, insn->target <= insn->pc);
		break;
	case FLOW_JUMP_INDIRECT:
		transfer_load_target(e, insn);
		transfer_jump(e, t->run.tier);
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
		add_table_entry(t, x86_next_pc(insn));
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

/*
 * The step before which a test of the budget may change the flags, or NULL.
 * That they are overwritten later is not enough: the handler of a fault on the
 * way there would see them. A log is tested before its block begins.
 */
static const struct step *find_dead_flags(const struct translation *t,
					  const struct step *step,
					  const struct step *end)
{
	for (; step < end; step++) {
		const struct x86_insn *insn = &step->insn;

		if (insn->never_faults && !insn->flags_read &&
		    insn->flags_written == X86_STATUS_FLAGS)
			return step;
		if (t->run.tier == TIER_LOG)
			break;
	}
	return NULL;
}

static bool is_recorded(const struct translation *t, const struct step *step)
{
	return !t->request->nr_functions || t->request->callees ||
	       step->guarded;
}

/* Whether a block here can spend the budget at all. */
static bool is_counted(const struct translation *t, const struct step *step)
{
	return t->run.tier == TIER_COUNT &&
	       (is_recorded(t, step) || t->request->mode == MODE_TIMED);
}

/*
 * Logging tests the budget in each block, since the log must not overflow.
 * Counting may overshoot, so it tests at each loop and, for recursion, once in
 * each run where that is cheap.
 */
static bool needs_check(struct translation *t, const struct step *first,
			int charge, bool is_cheap)
{
	if (!is_counted(t, first))
		return charge;
	if (!first->starts_loop && (!t->owes_check || !charge || !is_cheap))
		return false;
	t->owes_check = false;
	return true;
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
	else if (is_recorded(t, first) && first->insn.flow != FLOW_UNSUPPORTED)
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

static void emit_block(struct translation *t, const struct step *first,
		       const struct step *end)
{
	const struct step *dead = find_dead_flags(t, first, end), *rest;
	struct emitter *e = &t->e;
	struct entry *entry;
	bool checks, unrolls;
	int charge = 0;

	for (const struct step *step = first; step < end; step++)
		charge += probe_charge(t->run.tier, &step->insn);
	checks = needs_check(t, first, charge, dead);
	unrolls = charge && is_tight_loop(t, first, end);

	e->state = state_between_blocks(first->insn.pc);
	if (first->starts_loop && t->run.tier != TIER_LOG)
		emit_align(e, unrolls ? LOOP_ALIGNMENT : LOOP_ALIGNMENT / 2);
	entry = cache_entry(e->cache, t->run.tier, first->insn.pc);
	entry->body = emit_offset(e);
	entry->checked = checks || !is_counted(t, first);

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
	const struct step *first = t->run.steps, *stop = first + t->run.count;

	while (first < stop) {
		const struct step *end = first + 1;
		uint64_t next;

		while (end < stop && !end->starts_block)
			end++;
		emit_block(t, first, end);
		next = x86_next_pc(&end[-1].insn);
		if (step_continues(end - 1) &&
		    (end == stop || end->insn.pc != next))
			go_to(t, next, false);
		first = end;
	}
	for (const struct call *call = t->calls; call < t->calls + t->nr_calls;
	     call++) {
		cache_patch(t->e.cache, call->site, emit_offset(&t->e));
		t->e.state = call->state;
		transfer_unpair(&t->e);
		emit_call_tail(t, call->insn);
	}
}

static void link_jump(struct translation *t, const struct jump *jump)
{
	struct cache *cache = t->e.cache;
	struct entry *entry = cache_entry(cache, t->run.tier, jump->target);

	if (entry_serves(entry, jump->closes_loop)) {
		cache_patch(cache, jump->site, entry->body);
		return;
	}
	if (!entry->stub) {
		struct emitter aside = emit_aside(&t->e);

		aside.state = state_between_blocks(jump->target);
		entry->stub = emit_offset(&aside);
		emit_exit(&aside, runtime_miss);
	}
	entry->wants_check |= jump->closes_loop;
	cache_patch(cache, jump->site, entry->stub);
	cache_add_link(cache, entry, jump->site);
}

/* Only now may other threads find the new code. */
static void publish(struct translation *t)
{
	struct cache *cache = t->e.cache;

	for (size_t i = 0; i < t->nr_jumps; i++)
		link_jump(t, &t->jumps[i]);
	for (size_t i = 0; i < t->run.count; i++)
		if (t->run.steps[i].starts_block)
			cache_resolve_links(
				cache, cache_find(cache, t->run.tier,
						  t->run.steps[i].insn.pc));
	for (size_t i = 0; i < t->nr_table_entries; i++)
		__atomic_store_n(cache_bucket(cache, t->run.tier,
					      t->table_entries[i].pc),
				 t->table_entries[i].offset, __ATOMIC_RELEASE);
}

/* Jumps that wait for a block may close a loop over it. */
static void find_outer_loops(struct translation *t)
{
	for (size_t i = 0; i < t->run.count; i++) {
		struct step *step = &t->run.steps[i];
		const struct entry *entry =
			cache_find(t->e.cache, t->run.tier, step->insn.pc);

		if (entry && entry->links) {
			step->starts_block = true;
			step->starts_loop |= entry->wants_check;
		}
	}
}

uint64_t translate(struct cache *cache, struct image *image, enum tier tier,
		   uint64_t pc, bool indirect)
{
	const struct entry *entry = cache_find(cache, tier, pc);
	bool has_body = entry && entry_serves(entry, entry->wants_check);
	struct translation t;

	if (has_body && (!indirect || entry->in_table))
		return cache->base + entry->body;
	t.run.text = image_text_at(image, pc);
	if (!t.run.text)
		return 0;
	transfer_prepare(cache, tier);
	t.e = (struct emitter){
		.cache = cache,
		.area = &cache->areas[tier == TIER_LOG ? AREA_LOG : AREA_HOT],
	};
	t.run.tier = tier;
	t.run.count = 0;
	t.request = image->modules->request;
	t.e.mirrors_rcx = tier == TIER_COUNT && t.request->mode == MODE_SPATIAL;
	t.owes_check = true;
	t.nr_jumps = 0;
	t.nr_calls = 0;
	t.nr_table_entries = 0;

	if (indirect)
		add_table_entry(&t, pc);
	if (has_body) {
		go_to(&t, pc, false);
	} else {
		scan_run(&t.run, cache, image, pc,
			 tier == TIER_LOG ? LOG_RUN_STEPS : RUN_STEPS_MAX);
		find_outer_loops(&t);
		emit_run(&t);
	}
	publish(&t);
	return cache->base + cache_find(cache, tier, pc)->body;
}
