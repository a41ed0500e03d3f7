// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/body.h"
#include "util/alloc.h"
#include "util/order.h"
#include "x86/operation.h"

#define POP_RBP 0x5d
#define LEAVE 0xc9
/* Computed gotos join every jump to every label; beyond this, leave them out. */
#define EDGES_MAX (1 << 20)

static void decode(struct body *body, const struct program *program)
{
	const struct routine *routine = body->routine;
	size_t capacity = 0;

	for (uint64_t at = routine->start; at < routine->end;) {
		struct x86_insn *insn;

		body->insns = xgrow(body->insns, &capacity, body->nr_insns + 1,
				    sizeof(*insn));
		insn = &body->insns[body->nr_insns++];
		program_decode(program, insn, at, routine->end);
		at += insn->length;
	}
}

static void split(struct body *body, const struct program *program)
{
	body->blocks = xcalloc(body->nr_insns, sizeof(*body->blocks));
	for (uint32_t i = 0; i < body->nr_insns; i++) {
		if (!i || body->insns[i - 1].flow != FLOW_NEXT ||
		    program_marks(program, body->insns[i].pc) & MARK_ENTERED)
			body->blocks[body->nr_blocks++] =
				(struct block){ i, i, NO_INDEX, NO_INDEX };
		body->blocks[body->nr_blocks - 1].end++;
	}
}

static uint64_t block_start(const struct body *body, uint32_t block)
{
	return body->insns[body->blocks[block].first].pc;
}

static uint32_t block_at(const struct body *body, uint64_t address)
{
	uint32_t at = FIRST_WHERE(i, body->nr_blocks,
				  block_start(body, i) >= address);

	if (at == body->nr_blocks || block_start(body, at) != address)
		return NO_INDEX;
	return at;
}

static void connect(struct body *body, uint32_t from, uint32_t to)
{
	if (to >= body->nr_blocks)
		return;
	body->edges = xgrow(body->edges, &body->edges_capacity,
			    body->nr_edges + 1, sizeof(*body->edges));
	body->edges[body->nr_edges] =
		(struct edge){ from, to, body->blocks[from].outgoing,
			       body->blocks[to].incoming };
	body->blocks[from].outgoing = body->nr_edges;
	body->blocks[to].incoming = body->nr_edges++;
}

/* To the cases of its table; without one, to every label that is in none. */
static void connect_indirect(struct body *body, const struct program *program,
			     uint32_t from, uint64_t jump)
{
	const struct routine *routine = body->routine;

	for (size_t i = 0; i < routine->nr_cases; i++) {
		const struct jump_case *entry =
			&program->cases[routine->first_case + i];

		if (entry->jump == jump)
			connect(body, from, block_at(body, entry->target));
	}
	if (body->blocks[from].outgoing != NO_INDEX)
		return;
	for (uint32_t to = 1;
	     to < body->nr_blocks && body->nr_edges < EDGES_MAX; to++) {
		unsigned int marks =
			program_marks(program, block_start(body, to));

		if (marks & (MARK_GUESSED | MARK_STORED) &&
		    !(marks & MARK_CASE))
			connect(body, from, to);
	}
}

static void connect_all(struct body *body, const struct program *program)
{
	for (uint32_t i = 0; i < body->nr_blocks; i++) {
		const struct x86_insn *last =
			&body->insns[body->blocks[i].end - 1];

		if (falls_through(last) && last->flow != FLOW_TRAP)
			connect(body, i, i + 1);
		if (last->flow == FLOW_JUMP_INDIRECT)
			connect_indirect(body, program, i, last->pc);
		else if (last->target && last->flow != FLOW_CALL)
			connect(body, i, block_at(body, last->target));
	}
}

/* rbp is set from rsp, and otherwise only restored. */
static bool find_frame_pointer(const struct body *body)
{
	bool is_set = false;

	for (uint32_t i = 0; i < body->nr_insns; i++) {
		const struct x86_insn *insn = &body->insns[i];
		struct x86_operation operation;

		if (!(insn->regs_written & REG_BIT(RBP)) ||
		    insn->bytes[0] == POP_RBP || insn->bytes[0] == LEAVE)
			continue;
		operation = x86_operation_of(insn);
		if (operation.kind != OPERATOR_MOVE ||
		    operation.inputs[0] != RSP)
			return false;
		is_set = true;
	}
	return is_set;
}

void body_read(struct body *body, const struct program *program,
	       const struct routine *routine)
{
	*body = (struct body){ .routine = routine };
	decode(body, program);
	split(body, program);
	connect_all(body, program);
	body->has_frame_pointer = find_frame_pointer(body);
}

void body_free(struct body *body)
{
	free(body->insns);
	free(body->blocks);
	free(body->edges);
}

bool body_is_constant(const struct body *body, const struct x86_access *access)
{
	return x86_is_constant(access) ||
	       (body->has_frame_pointer && access->form == FORM_PLAIN &&
		access->mem.base == RBP && access->mem.index == NO_REG);
}
