// SPDX-License-Identifier: GPL-2.0
/*
 * Each loop is evaluated twice over its variables, which are the registers and
 * the fixed places that it stores to. The first round supposes that all of them
 * step evenly, and finds those that come back as themselves plus an invariant:
 * the induction variables. The second starts from these alone.
 */
#include <stdlib.h>

#include "instrument/loops.h"
#include "instrument/strides.h"
#include "util/alloc.h"
#include "util/map.h"
#include "x86/operation.h"

#define VARIABLES_MAX 64
#define NO_VARIABLE VARIABLES_MAX
#define SLOTS_MAX (VARIABLES_MAX - NO_REG)
#define BIT(variable) (UINT64_C(1) << (variable))
#define CALLER_SAVED                                                           \
	(REG_BIT(RAX) | REG_BIT(RCX) | REG_BIT(RDX) | REG_BIT(RSI) |           \
	 REG_BIT(RDI) | REG_BIT(R8) | REG_BIT(R9) | REG_BIT(R10) |             \
	 REG_BIT(R11))

enum shape {
	INVARIANT,
	LINEAR,
	UNKNOWN,
};

struct value {
	uint8_t shape;
	/* The variable whose value at the header this is, plus an invariant. */
	uint8_t origin;
	uint32_t writer; /* the instruction that set it, or NO_INDEX */
};

struct state {
	struct value values[VARIABLES_MAX];
};

struct analysis {
	const struct body *body;
	const struct loops *loops;
	struct x86_operation *operations;
	uint8_t *strided;

	struct x86_mem slots[SLOTS_MAX];
	unsigned int nr_slots;
	uint64_t written;
	uint64_t written_inside; /* by inner loops */
	uint64_t stored_fields; /* a filter for the other places written */
	struct state *exits; /* of each member */
};

static struct value of_shape(enum shape shape)
{
	return (struct value){ shape, NO_VARIABLE, NO_INDEX };
}

static unsigned int find_slot(const struct analysis *analysis,
			      const struct x86_access *access)
{
	if (!body_is_constant(analysis->body, access))
		return NO_VARIABLE;
	for (unsigned int i = 0; i < analysis->nr_slots; i++)
		if (analysis->slots[i].base == access->mem.base &&
		    analysis->slots[i].disp == access->mem.disp)
			return NO_REG + i;
	return NO_VARIABLE;
}

/* One field is reached through many registers, but at one displacement. */
static uint64_t field_bit(const struct x86_access *access)
{
	return BIT(mix64(access->mem.disp) % 64);
}

static void note_store(struct analysis *analysis,
		       const struct x86_access *access)
{
	if (find_slot(analysis, access) != NO_VARIABLE)
		return;
	if (body_is_constant(analysis->body, access) &&
	    analysis->nr_slots < SLOTS_MAX)
		analysis->slots[analysis->nr_slots++] = access->mem;
	else if (access->mem.index == NO_REG)
		analysis->stored_fields |= field_bit(access);
}

/* The stack pointer is back in its place by the next iteration. */
static uint64_t written_by(const struct analysis *analysis,
			   const struct x86_insn *insn)
{
	uint64_t written = insn->regs_written;

	if (insn->flow == FLOW_CALL || insn->flow == FLOW_CALL_INDIRECT)
		written |= CALLER_SAVED;
	for (int i = 0; i < insn->nr_accesses; i++) {
		unsigned int slot = find_slot(analysis, &insn->accesses[i]);

		if (insn->accesses[i].store && slot != NO_VARIABLE)
			written |= BIT(slot);
	}
	return written & ~BIT(RSP);
}

static void note_writes(struct analysis *analysis, uint32_t block)
{
	const struct block *range = &analysis->body->blocks[block];
	bool is_own = loops_owns(analysis->loops, block);

	for (uint32_t i = range->first; i < range->end; i++) {
		const struct x86_insn *insn = &analysis->body->insns[i];
		uint64_t written;

		for (int j = 0; j < insn->nr_accesses; j++)
			if (insn->accesses[j].store)
				note_store(analysis, &insn->accesses[j]);
		written = written_by(analysis, insn);
		analysis->written |= written;
		if (is_own)
			analysis->operations[i] = x86_operation_of(insn);
		else
			analysis->written_inside |= written;
	}
}

static struct value add(struct value a, struct value b)
{
	if (a.shape == INVARIANT)
		return b;
	if (b.shape == INVARIANT)
		return a;
	return of_shape(a.shape > b.shape ? a.shape : b.shape);
}

static struct value multiply(struct value a, struct value b)
{
	return of_shape(a.shape + b.shape < UNKNOWN ? a.shape + b.shape :
						      UNKNOWN);
}

static struct value address_of(const struct state *state,
			       const struct x86_mem *mem)
{
	struct value base = of_shape(INVARIANT), index = base;

	if (mem->base != NO_REG)
		base = state->values[mem->base];
	if (mem->index != NO_REG)
		index = state->values[mem->index];
	return add(base, mem->scale > 1 ? of_shape(index.shape) : index);
}

static struct value input(const struct analysis *analysis,
			  const struct state *state,
			  const struct x86_insn *insn, uint8_t place)
{
	const struct x86_access *access = &insn->accesses[0];
	unsigned int slot;

	if (place < NO_REG)
		return state->values[place];
	if (place == PLACE_CONSTANT)
		return of_shape(INVARIANT);
	slot = find_slot(analysis, access);
	if (slot != NO_VARIABLE)
		return state->values[slot];
	if (address_of(state, &access->mem).shape == INVARIANT &&
	    !(analysis->stored_fields & field_bit(access)))
		return of_shape(INVARIANT);
	return of_shape(UNKNOWN);
}

static struct value evaluate(const struct analysis *analysis,
			     const struct state *state, uint32_t index)
{
	const struct x86_operation *operation = &analysis->operations[index];
	const struct x86_insn *insn = &analysis->body->insns[index];
	struct value a, b;

	if (operation->kind == OPERATOR_OTHER)
		return of_shape(UNKNOWN);
	if (operation->kind == OPERATOR_ADDRESS)
		return address_of(state, &insn->operand);
	a = input(analysis, state, insn, operation->inputs[0]);
	b = input(analysis, state, insn, operation->inputs[1]);
	if (operation->kind == OPERATOR_MULTIPLY)
		return multiply(a, b);
	/* A move's second input is a constant. */
	return add(a, operation->kind == OPERATOR_SUBTRACT ? of_shape(b.shape) :
							     b);
}

static void assign(struct state *state, uint64_t variables, struct value value)
{
	for (; variables; variables &= variables - 1)
		state->values[__builtin_ctzll(variables)] = value;
}

static void run_block(struct analysis *analysis, struct state *state,
		      const struct block *block)
{
	for (uint32_t i = block->first; i < block->end; i++) {
		const struct x86_insn *insn = &analysis->body->insns[i];
		struct value result = evaluate(analysis, state, i);

		analysis->strided[i] = 0;
		for (int j = 0; j < insn->nr_accesses; j++)
			if (address_of(state, &insn->accesses[j].mem).shape !=
			    UNKNOWN)
				analysis->strided[i] |= 1 << j;
		result.writer = i;
		assign(state, written_by(analysis, insn), result);
	}
}

/* A variable that steps on some paths only still walks through memory in order. */
static void join(struct state *state, const struct state *other)
{
	for (unsigned int i = 0; i < VARIABLES_MAX; i++) {
		const struct value *a = &state->values[i];
		const struct value *b = &other->values[i];

		if (a->shape != b->shape || a->origin != b->origin ||
		    (a->writer != b->writer && a->origin == NO_VARIABLE))
			state->values[i] = of_shape(UNKNOWN);
	}
}

/* Joins the exits of the first @count members, where they lead to @block. */
static void arrive(const struct analysis *analysis, struct state *state,
		   uint32_t block, uint32_t count)
{
	bool is_first = true;

	for (uint32_t edge = analysis->body->blocks[block].incoming;
	     edge != NO_INDEX;
	     edge = analysis->body->edges[edge].next_incoming) {
		uint32_t from = analysis->body->edges[edge].from;
		uint32_t position = analysis->loops->position[from];

		if (position >= count)
			continue;
		if (is_first)
			*state = analysis->exits[position];
		else
			join(state, &analysis->exits[position]);
		is_first = false;
	}
	if (is_first)
		assign(state, UINT64_MAX, of_shape(UNKNOWN));
}

/* Returns those of the @stepping variables that did step. */
static uint64_t run_loop(struct analysis *analysis, uint64_t stepping)
{
	const struct loops *loops = analysis->loops;
	struct state *state = analysis->exits, end;

	for (unsigned int i = 0; i < VARIABLES_MAX; i++) {
		state->values[i] = of_shape(
			analysis->written & BIT(i) ? UNKNOWN : INVARIANT);
		if (stepping & BIT(i))
			state->values[i] =
				(struct value){ LINEAR, i, NO_INDEX };
	}
	for (uint32_t i = 0; i < loops->nr_members; i++, state++) {
		uint32_t block = loops->members[i];

		if (i)
			arrive(analysis, state, block, i);
		if (loops_owns(loops, block))
			run_block(analysis, state,
				  &analysis->body->blocks[block]);
		else
			assign(state, analysis->written_inside,
			       of_shape(UNKNOWN));
	}
	arrive(analysis, &end, loops->members[0], loops->nr_members);
	for (unsigned int i = 0; i < VARIABLES_MAX; i++)
		if (end.values[i].origin != i)
			stepping &= ~BIT(i);
	return stepping;
}

uint8_t *strides_find(const struct body *body)
{
	struct x86_operation *operations =
		xcalloc(body->nr_insns, sizeof(*operations));
	uint8_t *strided = xcalloc(body->nr_insns, 1);
	struct loops loops;

	for (loops_init(&loops, body); loops_next(&loops);) {
		struct analysis analysis = {
			.body = body,
			.loops = &loops,
			.operations = operations,
			.strided = strided,
			.exits =
				xcalloc(loops.nr_members, sizeof(struct state)),
		};

		for (uint32_t i = 0; i < loops.nr_members; i++)
			note_writes(&analysis, loops.members[i]);
		run_loop(&analysis, run_loop(&analysis, analysis.written));
		free(analysis.exits);
	}
	loops_free(&loops);
	free(operations);
	return strided;
}
