// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/body.h"
#include "instrument/switches.h"
#include "util/alloc.h"
#include "util/map.h"
#include "x86/operation.h"

/* A register, as it is before instruction @end of @block. */
struct use {
	uint32_t block;
	uint32_t end;
	uint8_t reg;
};

struct search {
	struct program *program;
	const struct body *body;
	uint64_t jump;
	struct use *pending;
	uint16_t *asked; /* for each block, the registers sought at its end */
};

static void add_case(struct program *program, struct jump_case entry)
{
	program->cases = xgrow(program->cases, &program->cases_capacity,
			       program->nr_cases + 1, sizeof(entry));
	program->cases[program->nr_cases++] = entry;
}

static bool is_constant_data(const struct program *program, uint64_t address)
{
	const Elf64_Phdr *segment = image_segment_at(&program->image, address);

	return segment && !(segment->p_flags & PF_W) &&
	       !program_routine_at(program, address);
}

static bool read_entry(const struct program *program, struct jump_case *entry)
{
	struct cursor data = image_at(&program->image, entry->entry);
	int32_t offset;

	if (!is_constant_data(program, entry->entry))
		return false;
	if (!entry->base)
		return cursor_read(&data, &entry->target,
				   sizeof(entry->target));
	cursor_read(&data, &offset, sizeof(offset));
	entry->target = entry->base + offset;
	return !data.failed;
}

/*
 * A table ends at the next thing that anything refers to, or at an entry that
 * leads to no instruction. Some entry must lead into the jump's own routine.
 */
static void read_table(struct search *search, uint64_t table, bool is_relative)
{
	struct jump_case entry = { search->jump, table, is_relative ? table : 0,
				   0 };
	const struct routine *own = search->body->routine;
	struct program *program = search->program;
	size_t first = program->nr_cases;
	bool is_own = false;

	while (read_entry(program, &entry)) {
		const struct routine *routine =
			program_routine_at(program, entry.target);

		/* Impossible cases lead to the end. A start may be compared. */
		if (entry.target != own->end) {
			if (!routine ||
			    !(program_marks(program, entry.target) & MARK_INSN))
				break;
			if (entry.target != routine->start) {
				add_case(program, entry);
				is_own |= routine == own;
			}
		}
		entry.entry += is_relative ? sizeof(int32_t) : sizeof(uint64_t);
		if (program_marks(program, entry.entry) &
		    (MARK_TAKEN | MARK_STORED))
			break;
	}
	if (!is_own)
		program->nr_cases = first;
}

/* Moves @use back to the instruction in its block that last wrote it. */
static const struct x86_insn *find_writer(const struct body *body,
					  struct use *use)
{
	while (use->end > body->blocks[use->block].first)
		if (body->insns[--use->end].regs_written & REG_BIT(use->reg))
			return &body->insns[use->end];
	return NULL;
}

/* The same, through copies from other registers. */
static const struct x86_insn *find_source(const struct body *body,
					  struct use *use,
					  struct x86_operation *operation)
{
	const struct x86_insn *insn;

	while ((insn = find_writer(body, use))) {
		*operation = x86_operation_of(insn);
		if (operation->kind != OPERATOR_MOVE ||
		    operation->inputs[0] >= NO_REG)
			break;
		use->reg = operation->inputs[0];
	}
	return insn;
}

/* Tries as a table each address that a lea gives the register on some path. */
static void try_base(struct search *search, struct use use)
{
	const struct body *body = search->body;
	size_t count = 0;

	if (use.reg >= NO_REG)
		return;
	memset(search->asked, 0, body->nr_blocks * sizeof(*search->asked));
	search->pending[count++] = use;
	while (count) {
		struct x86_operation operation;
		const struct x86_insn *insn;

		use = search->pending[--count];
		insn = find_source(body, &use, &operation);
		if (insn && insn->rip_relative && insn->lea_reg == use.reg)
			read_table(search, insn->operand.disp, true);
		if (insn)
			continue;
		for (uint32_t edge = body->blocks[use.block].incoming;
		     edge != NO_INDEX; edge = body->edges[edge].next_incoming) {
			uint32_t from = body->edges[edge].from;

			if (search->asked[from] & REG_BIT(use.reg))
				continue;
			search->asked[from] |= REG_BIT(use.reg);
			search->pending[count++] =
				(struct use){ from, body->blocks[from].end,
					      use.reg };
		}
	}
}

static void try_sum(struct search *search, struct use use, uint8_t first,
		    uint8_t second)
{
	try_base(search, (struct use){ use.block, use.end, first });
	try_base(search, (struct use){ use.block, use.end, second });
}

/* Code that holds a label's address might compare it with an entry. */
static void try_absolute(struct search *search, const struct x86_mem *mem)
{
	if (!image_is_movable(&search->program->image) && mem->base == NO_REG &&
	    mem->scale == sizeof(uint64_t) &&
	    !(routine_inner_marks(search->program, search->body->routine) &
	      MARK_TAKEN))
		read_table(search, mem->disp, false);
}

static void try_jump(struct search *search, uint32_t block)
{
	const struct body *body = search->body;
	const struct x86_insn *insn = &body->insns[body->blocks[block].end - 1];
	struct use use = { block, body->blocks[block].end, insn->target_reg };
	struct x86_operation operation;

	search->jump = insn->pc;
	if (use.reg == NO_REG) {
		try_absolute(search, &insn->operand);
		return;
	}
	insn = find_source(body, &use, &operation);
	if (!insn)
		return;
	if (operation.kind == OPERATOR_ADD)
		try_sum(search, use, operation.inputs[0], operation.inputs[1]);
	else if (operation.kind == OPERATOR_ADDRESS && !insn->operand.disp)
		try_sum(search, use, insn->operand.base, insn->operand.index);
	else if (operation.kind == OPERATOR_MOVE &&
		 operation.inputs[0] == PLACE_MEMORY)
		try_absolute(search, &insn->operand);
}

void switches_find(struct program *program, struct routine *routine)
{
	struct body body;
	struct search search = { .program = program, .body = &body };

	body_read(&body, program, routine);
	search.pending = xcalloc((size_t)body.nr_blocks * NO_REG + 1,
				 sizeof(*search.pending));
	search.asked = xcalloc(body.nr_blocks, sizeof(*search.asked));
	routine->first_case = program->nr_cases;
	for (uint32_t i = 0; i < body.nr_blocks; i++)
		if (body.insns[body.blocks[i].end - 1].flow ==
		    FLOW_JUMP_INDIRECT)
			try_jump(&search, i);
	routine->nr_cases = program->nr_cases - routine->first_case;
	for (size_t i = routine->first_case; i < program->nr_cases; i++)
		program_mark(program, program->cases[i].target, MARK_CASE);
	free(search.pending);
	free(search.asked);
	body_free(&body);
}

struct sharing {
	struct program *program;
	struct map entries; /* the places of those that hold whole addresses */
};

/* The program may compare the two, so both keep their value. */
static void demote_if_shared(void *context, uint64_t place, uint64_t value)
{
	struct sharing *sharing = context;

	if (program_marks(sharing->program, value) & MARK_CASE &&
	    !map_get(&sharing->entries, place))
		program_unmark(sharing->program, value, MARK_CASE);
}

/* A case that data outside the tables points to is a computed goto's label. */
static void demote_shared_cases(struct program *program)
{
	struct sharing sharing = { .program = program };

	for (size_t i = 0; i < program->nr_cases; i++)
		if (!program->cases[i].base)
			map_put(&sharing.entries, program->cases[i].entry, 1);
	image_pointers(&program->image, demote_if_shared, &sharing);
	map_clear(&sharing.entries);
}

void switches_redirect(struct program *program)
{
	demote_shared_cases(program);
	for (size_t i = 0; i < program->nr_cases; i++) {
		const struct jump_case *entry = &program->cases[i];
		uint64_t value =
			program_translate(program, entry->target) - entry->base;

		if (program_marks(program, entry->target) & MARK_CASE)
			image_patch(&program->image, entry->entry, &value,
				    entry->base ? sizeof(int32_t) :
						  sizeof(value));
	}
}
