// SPDX-License-Identifier: GPL-2.0
#include "instrument/entries.h"
#include "x86/encode.h"

/* Nothing may lead into the middle of the jump. */
static bool has_room(const struct program *program,
		     const struct routine *routine, uint64_t address)
{
	for (uint64_t at = address + 1; at < address + JUMP_LENGTH; at++) {
		unsigned int marks = program_marks(program, at);

		if (marks & MARK_ENTERED ||
		    (at >= routine->end && !(marks & MARK_PADDING)))
			return false;
	}
	return true;
}

/* At @piece, or as soon after it as there is room and nothing was missed. */
static bool patch(struct program *program, const struct routine *routine,
		  const struct piece *piece)
{
	for (; routine->start + piece->from < routine->end; piece++) {
		uint64_t address = routine->start + piece->from;
		struct x86_code jump =
			x86_jump(CC_ALWAYS, address, routine->copy + piece->to);

		/* An indirect branch must still find its endbr64. */
		if (!program_has_endbr(program, address) &&
		    has_room(program, routine, address)) {
			image_patch(&program->image, address, jump.bytes,
				    jump.length);
			program_mark(program, address, MARK_TARGET);
			return true;
		}
		if (!piece->is_inert)
			break;
	}
	return false;
}

static bool traces_anything(const struct routine *routine)
{
	for (size_t i = 0; i < routine->nr_pieces; i++)
		if (routine->pieces[i].nr_probes)
			return true;
	return false;
}

/*
 * The labels of a computed goto keep their values, and get jumps of their own.
 * Not so where code holds a label: it may add offsets that nothing shows.
 */
static void patch_labels(struct program *program, const struct routine *routine)
{
	bool may_patch = !(routine_inner_marks(program, routine) & MARK_TAKEN);
	bool is_whole = may_patch;

	for (size_t i = 1; i + 1 < routine->nr_pieces; i++) {
		const struct piece *piece = &routine->pieces[i];
		unsigned int marks =
			program_marks(program, routine->start + piece->from);

		if (marks & MARK_CASE)
			continue;
		if (marks & MARK_STORED)
			is_whole &= may_patch && patch(program, routine, piece);
		else if (marks & MARK_GUESSED)
			is_whole = false;
	}
	if (!is_whole)
		program_omit(
			program, LEFT_PATH, routine->start,
			"after an indirect jump whose table is not proven, the original runs");
}

void entries_patch(struct program *program, const struct routine *routine)
{
	if (!patch(program, routine, routine->pieces) &&
	    traces_anything(routine))
		program_omit(
			program, LEFT_PATH, routine->start,
			"its start has no room for a jump, so only direct calls are traced");
	if (routine->jumps_indirectly)
		patch_labels(program, routine);
}
