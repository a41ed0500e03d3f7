// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/code/transfer.h"
#include "util/alloc.h"

struct builder {
	const struct code *code;
	const struct mst_code_block *block;
	struct transfer transfer;
	size_t capacity;
};

static void emit(struct builder *builder, struct move move)
{
	struct transfer *transfer = &builder->transfer;

	transfer->moves = xgrow(transfer->moves, &builder->capacity,
				transfer->nr_moves + 1, sizeof(move));
	transfer->moves[transfer->nr_moves++] = move;
}

static void emit_merge(struct builder *builder, uint8_t to, uint8_t a,
		       uint8_t b, uint8_t c)
{
	if (to != a || b != CELL_EMPTY)
		emit(builder, (struct move){ MOVE_MERGE, 0, to, a, b, c });
}

static uint8_t take_lowest(register_set *set)
{
	uint64_t low = *set, high = *set >> 64;

	if (!*set)
		return CELL_EMPTY;
	*set &= *set - 1;
	return low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
}

/* One cell that stands for all of @set: @spare if that takes a merge. */
static uint8_t fold(struct builder *builder, register_set set, uint8_t spare)
{
	uint8_t cell = take_lowest(&set);

	while (set) {
		uint8_t b = take_lowest(&set), c = take_lowest(&set);

		emit_merge(builder, spare, cell, b, c);
		cell = spare;
	}
	return cell;
}

static void define(struct builder *builder, register_set defines, uint8_t cell)
{
	while (defines)
		emit_merge(builder, take_lowest(&defines), cell, CELL_EMPTY,
			   CELL_EMPTY);
}

static void add_arithmetic(struct builder *builder, register_set uses,
			   register_set defines)
{
	uint8_t to = take_lowest(&defines), a, b;

	if (to == CELL_EMPTY)
		return;
	a = take_lowest(&uses);
	b = take_lowest(&uses);
	emit_merge(builder, to, a, b, fold(builder, uses, CELL_VALUE));
	define(builder, defines, to);
}

static void add_accesses(struct builder *builder,
			 const struct mst_instruction *instruction)
{
	register_set address = registers_of(instruction->address_uses);
	register_set defines = registers_of(instruction->defines);
	struct move move;

	move.c = fold(builder, registers_of(instruction->uses) & ~address,
		      CELL_VALUE);
	move.a = take_lowest(&address);
	move.b = fold(builder, address, CELL_ADDRESS);
	for (uint32_t i = 0; i < instruction->nr_sites; i++) {
		move.access = builder->transfer.nr_accesses++;
		move.kind = builder->code
				    ->roles[builder->block->sites[move.access]];
		move.to = CELL_VALUE;
		if (role_is_load(move.kind) && defines &&
		    i + 1 == instruction->nr_sites)
			move.to = take_lowest(&defines);
		emit(builder, move);
		if (role_is_load(move.kind))
			move.c = move.to;
	}
	define(builder, defines, move.c);
}

/* Mostly those of the flags. */
static void drop_unread_moves(struct transfer *transfer)
{
	struct move *end = transfer->moves + transfer->nr_moves, *kept = end;
	bool is_read[NR_CELLS] = { 0 };

	memset(is_read, true, CELL_EMPTY);
	for (uint32_t i = transfer->nr_moves; i--;) {
		struct move move = transfer->moves[i];

		if (move.kind == MOVE_MERGE && !is_read[move.to])
			continue;
		if (move.kind == MOVE_MERGE || role_is_load(move.kind))
			is_read[move.to] = false;
		is_read[move.a] = is_read[move.b] = is_read[move.c] = true;
		*--kept = move;
	}
	transfer->nr_moves = end - kept;
	memmove(transfer->moves, kept, transfer->nr_moves * sizeof(*kept));
}

struct transfer transfer_of(const struct code *code, uint32_t block)
{
	struct builder builder = {
		code, mst_get_code_block(code->trace, block), {}, 0
	};

	for (uint32_t i = 0; i < builder.block->nr_instructions; i++) {
		const struct mst_instruction *instruction =
			&builder.block->instructions[i];

		if (instruction->nr_sites)
			add_accesses(&builder, instruction);
		else
			add_arithmetic(&builder,
				       registers_of(instruction->uses),
				       registers_of(instruction->defines));
	}
	if (builder.transfer.moves)
		drop_unread_moves(&builder.transfer);
	return builder.transfer;
}
