// SPDX-License-Identifier: GPL-2.0
#include "instrument/copy.h"
#include "instrument/probes.h"
#include "util/alloc.h"
#include "x86/encode.h"

#define ALIGNMENT 16
#define LINE 64
#define SHORT_JUMP_LENGTH 2
#define SHORT_JUMP 0xeb
#define SHORT_BRANCH 0x70
#define PTWRITE_PREFIX 0xf3

struct emitter {
	struct program *program;
	struct buffer *code;
	uint64_t address;
	struct ptwrite_site *next_site;
	bool is_out_of_reach;
};

static void lengthen(struct piece *piece)
{
	piece->kind = PIECE_JUMP;
	piece->length = x86_jump(piece->condition, 0, 0).length;
}

/* Goes through the GOT as the stub would, and stays off the original's pages. */
static void bypass_stub(const struct program *program, struct piece *piece)
{
	uint64_t at = piece->target;
	struct cursor code;
	struct x86_insn stub;

	if (!image_is_stub(&program->image, at))
		return;
	at += program_has_endbr(program, at) ? ENDBR_LENGTH : 0;
	code = image_at(&program->image, at);
	x86_decode(&stub, at, code.at, cursor_left(&code));
	if (stub.flow != FLOW_JUMP_INDIRECT || !stub.rip_relative)
		return;
	piece->kind = PIECE_THROUGH_SLOT;
	piece->target = stub.operand.disp;
	piece->length = x86_op_rip(OP_INDIRECT, EXT_JUMP, 0, 0).length;
}

static struct piece make_piece(const struct program *program,
			       const struct routine *routine,
			       const struct x86_insn *insn)
{
	struct piece piece = {
		.target = insn->target,
		.from = insn->pc - routine->start,
		.kind = insn->rip_relative ? PIECE_RIP_RELATIVE : PIECE_COPY,
		.length = insn->length,
		.condition = CC_ALWAYS,
		.is_inert = insn->flow == FLOW_NEXT,
	};

	if (insn->flow == FLOW_CALL) {
		piece.condition = CC_CALL;
		lengthen(&piece);
	} else if (insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH) {
		piece.kind = PIECE_SHORT_JUMP;
		piece.length = SHORT_JUMP_LENGTH;
		if (insn->flow == FLOW_BRANCH)
			piece.condition = insn->condition;
	} else if (insn->flow == FLOW_LOOP) {
		piece.kind = PIECE_LOOP;
		piece.length += SHORT_JUMP_LENGTH + JUMP_LENGTH;
	}
	if (insn->flow == FLOW_CALL || insn->flow == FLOW_JUMP)
		bypass_stub(program, &piece);
	return piece;
}

/*
 * Replaces the compiler's padding with ours. A leading nop stays: it keeps a
 * landing pad from having the offset 0, which stands for none.
 */
static void realign(const struct body *body, struct piece *pieces)
{
	for (uint32_t i = 2; i < body->nr_insns; i++) {
		if (body->insns[i].is_nop || body->insns[i].pc % 8)
			continue;
		for (uint32_t j = i - 1; j && body->insns[j].is_nop; j--) {
			pieces[j].kind = PIECE_DROPPED;
			pieces[j].length = 0;
			pieces[i].alignment =
				body->insns[i].pc % ALIGNMENT ? 0 : ALIGNMENT;
		}
	}
}

static uint32_t piece_size(const struct piece *piece)
{
	return piece->nr_probes * PTWRITE_LENGTH + piece->length;
}

static uint32_t piece_end(const struct piece *piece)
{
	return piece->to + piece_size(piece);
}

static void list_stray_jumps(struct program *program,
			     const struct routine *routine)
{
	for (size_t i = 0; i < routine->nr_pieces; i++) {
		const struct piece *piece = &routine->pieces[i];

		if (routine_holds(routine, piece->target) &&
		    !routine_piece(routine, piece->target - routine->start))
			program_omit(
				program, LEFT_PATH,
				routine->start + piece->from,
				"after a jump into the middle of an instruction, the original runs");
	}
}

/* Notes at the head of each innermost loop how far its closing branch is. */
static void find_short_loops(const struct routine *routine)
{
	const struct piece *taken = NULL;

	for (size_t i = 0; i < routine->nr_pieces; i++) {
		const struct piece *branch = &routine->pieces[i];
		const struct piece *head;

		if (branch->kind != PIECE_SHORT_JUMP ||
		    branch->condition == CC_ALWAYS ||
		    branch->target - routine->start > branch->from)
			continue;
		head = routine_piece(routine, branch->target - routine->start);
		if (!head || (taken && head <= taken) || branch - head >= LINE)
			continue;
		routine->pieces[head - routine->pieces].loop_pieces =
			branch - head + 1;
		taken = branch;
	}
}

/* A tight loop runs slower for each line of code that it touches. */
static unsigned int padding_for(const struct piece *piece, uint64_t address)
{
	unsigned int padding =
		piece->alignment ? -address % piece->alignment : 0;
	unsigned int size = 0;

	for (int i = 0; i < piece->loop_pieces; i++)
		size += piece_size(&piece[i]);
	if (!size || size > 2 * LINE)
		return padding;
	return address % LINE + size > align_up(size, LINE) ? -address % LINE :
							      0;
}

static void place_pieces(struct routine *routine)
{
	uint32_t at = 0;

	for (size_t i = 0; i < routine->nr_pieces; i++) {
		struct piece *piece = &routine->pieces[i];

		piece->padding = padding_for(piece, routine->copy + at);
		piece->to = at + piece->padding;
		at = piece_end(piece);
	}
	routine->copy_size = at;
}

/* Returns whether any short jump did not reach. */
static bool lengthen_jumps(struct routine *routine)
{
	bool has_changed = false;

	for (size_t i = 0; i < routine->nr_pieces; i++) {
		struct piece *piece = &routine->pieces[i];
		const struct piece *target = NULL;
		int64_t distance = INT64_MAX;

		if (piece->kind != PIECE_SHORT_JUMP)
			continue;
		if (routine_holds(routine, piece->target))
			target = routine_piece(routine,
					       piece->target - routine->start);
		if (target)
			distance = (int64_t)target->to - piece_end(piece);
		if (distance != (int8_t)distance) {
			lengthen(piece);
			has_changed = true;
		}
	}
	return has_changed;
}

void copy_plan(struct program *program, struct routine *routine,
	       uint64_t address)
{
	struct piece *last;
	struct body body;

	body_read(&body, program, routine);
	routine->nr_pieces = body.nr_insns + 1;
	routine->pieces = xcalloc(routine->nr_pieces, sizeof(*last));
	for (uint32_t i = 0; i < body.nr_insns; i++)
		routine->pieces[i] =
			make_piece(program, routine, &body.insns[i]);
	last = &routine->pieces[body.nr_insns];
	*last = (struct piece){ .target = routine->end,
				.from = routine->end - routine->start,
				.condition = CC_ALWAYS };
	if (falls_through(&body.insns[body.nr_insns - 1]))
		lengthen(last);
	realign(&body, routine->pieces);
	probes_plan(program, &body, routine->pieces);
	body_free(&body);
	list_stray_jumps(program, routine);
	find_short_loops(routine);

	routine->copy = align_up(address, ALIGNMENT);
	do
		place_pieces(routine);
	while (lengthen_jumps(routine));
}

static uint64_t here(const struct emitter *emitter)
{
	return emitter->address + emitter->code->size;
}

static void put(struct emitter *emitter, struct x86_code code)
{
	buffer_put(emitter->code, code.bytes, code.length);
}

static void pad(struct emitter *emitter, uint64_t length)
{
	while (length) {
		unsigned int part = length < X86_NOP_MAX ? length : X86_NOP_MAX;

		put(emitter, x86_nop(part));
		length -= part;
	}
}

static void put_probe(struct emitter *emitter, enum x86_reg reg)
{
	struct ptwrite_site *site = emitter->next_site++;

	site->place = here(emitter);
	if (site->flags & PTWRITE_IP_RELATIVE)
		site->displacement -= site->place;
	if (emitter->program->options->nops) {
		put(emitter, x86_nop(PTWRITE_LENGTH));
		return;
	}
	put(emitter, X86_CODE(PTWRITE_PREFIX));
	put(emitter, x86_op_reg(OP_PTWRITE, EXT_PTWRITE, reg));
}

static void put_jump(struct emitter *emitter, const struct piece *piece)
{
	uint64_t target = program_translate(emitter->program, piece->target);
	uint8_t opcode = piece->condition == CC_ALWAYS ?
				 SHORT_JUMP :
				 SHORT_BRANCH | piece->condition;

	if (piece->kind == PIECE_SHORT_JUMP)
		put(emitter, X86_CODE(opcode, target - here(emitter) -
						      SHORT_JUMP_LENGTH));
	else
		put(emitter, x86_jump(piece->condition, here(emitter), target));
	emitter->is_out_of_reach |= !x86_fits32(target - here(emitter));
}

static void put_through_slot(struct emitter *emitter, const struct piece *piece)
{
	enum x86_extension what =
		piece->condition == CC_CALL ? EXT_CALL : EXT_JUMP;

	put(emitter,
	    x86_op_rip(OP_INDIRECT, what, here(emitter), piece->target));
	emitter->is_out_of_reach |= !x86_fits32(piece->target - here(emitter));
}

static void put_relocated(struct emitter *emitter, uint64_t original,
			  uint8_t length)
{
	struct x86_insn insn;
	struct x86_code code;

	program_decode(emitter->program, &insn, original, original + length);
	code = x86_relocate(&insn, here(emitter));
	emitter->is_out_of_reach |= code.length != length;
	code.length = length;
	put(emitter, code);
}

static void put_piece(struct emitter *emitter, const struct piece *piece,
		      uint64_t original)
{
	const uint8_t *bytes = image_at(&emitter->program->image, original).at;

	pad(emitter, piece->padding);
	for (int i = 0; i < piece->nr_probes; i++)
		put_probe(emitter, piece->probes[i]);
	switch (piece->kind) {
	case PIECE_DROPPED:
	case PIECE_COPY:
		buffer_put(emitter->code, bytes, piece->length);
		break;
	case PIECE_RIP_RELATIVE:
		put_relocated(emitter, original, piece->length);
		break;
	case PIECE_THROUGH_SLOT:
		put_through_slot(emitter, piece);
		break;
	case PIECE_LOOP:
		/* Taken, it hops over the short jump that skips the long one. */
		buffer_put(emitter->code, bytes,
			   piece->length - SHORT_JUMP_LENGTH - JUMP_LENGTH - 1);
		put(emitter,
		    X86_CODE(SHORT_JUMP_LENGTH, SHORT_JUMP, JUMP_LENGTH));
		put_jump(emitter, piece);
		break;
	default:
		put_jump(emitter, piece);
	}
}

bool copy_emit(struct program *program, struct buffer *code, uint64_t address)
{
	struct emitter emitter = { program, code, address, program->sites,
				   false };

	for (size_t i = 0; i < program->nr_routines; i++) {
		const struct routine *routine = &program->routines[i];

		if (!routine->pieces)
			continue;
		pad(&emitter, routine->copy - here(&emitter));
		for (size_t j = 0; j < routine->nr_pieces; j++)
			put_piece(&emitter, &routine->pieces[j],
				  routine->start + routine->pieces[j].from);
	}
	return !emitter.is_out_of_reach;
}
