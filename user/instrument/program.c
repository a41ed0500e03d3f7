// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/program.h"
#include "util/alloc.h"
#include "util/order.h"

void program_free(struct program *program)
{
	for (size_t i = 0; i < program->nr_routines; i++)
		free(program->routines[i].pieces);
	free(program->routines);
	free(program->cases);
	free(program->sites);
	free(program->marks);
	free(program->result.omissions);
	frames_free(&program->frames);
	image_free(&program->image);
}

static uint8_t *marks_at(const struct program *program, uint64_t address)
{
	struct cursor place = image_at(&program->image, address);

	return place.failed ? NULL :
			      &program->marks[place.at - program->image.bytes];
}

void program_mark(struct program *program, uint64_t address, enum mark mark)
{
	uint8_t *marks = marks_at(program, address);

	if (marks)
		*marks |= mark;
}

void program_unmark(struct program *program, uint64_t address, enum mark mark)
{
	uint8_t *marks = marks_at(program, address);

	if (marks)
		*marks &= ~mark;
}

unsigned int program_marks(const struct program *program, uint64_t address)
{
	const uint8_t *marks = marks_at(program, address);

	return marks ? *marks : 0;
}

static uint64_t program_offset(const struct program *program, uint64_t address)
{
	return image_at(&program->image, address).at - program->image.bytes;
}

bool program_is_chosen(const struct program *program, uint64_t start,
		       uint64_t end)
{
	const struct instrument_options *options = program->options;
	uint64_t offset;

	if (!options->nr_ranges)
		return true;
	offset = program_offset(program, start);
	for (size_t i = 0; i < options->nr_ranges; i++)
		if (offset < options->ranges[i].end &&
		    offset + (end - start) > options->ranges[i].start)
			return true;
	return false;
}

void program_omit(struct program *program, enum instrument_scope scope,
		  uint64_t address, const char *reason)
{
	struct instrument_result *result = &program->result;

	result->omissions =
		xgrow(result->omissions, &program->omissions_capacity,
		      result->nr_omissions + 1, sizeof(*result->omissions));
	result->omissions[result->nr_omissions++] =
		(struct instrument_omission){ address,
					      program_offset(program, address),
					      scope, reason };
}

void program_decode(const struct program *program, struct x86_insn *insn,
		    uint64_t address, uint64_t end)
{
	x86_decode(insn, address, image_at(&program->image, address).at,
		   end - address);
}

bool program_has_endbr(const struct program *program, uint64_t address)
{
	static const uint8_t endbr64[ENDBR_LENGTH] = { 0xf3, 0x0f, 0x1e, 0xfa };
	struct cursor code = image_at(&program->image, address);

	return cursor_left(&code) >= sizeof(endbr64) &&
	       !memcmp(code.at, endbr64, sizeof(endbr64));
}

struct routine *program_routine_at(const struct program *program,
				   uint64_t address)
{
	size_t low = 0, high = program->nr_routines;

	while (low < high) {
		size_t middle = (low + high) / 2;
		struct routine *routine = &program->routines[middle];

		if (routine_holds(routine, address))
			return routine;
		if (routine->start < address)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

const struct piece *routine_piece(const struct routine *routine,
				  uint64_t offset)
{
	size_t at = FIRST_WHERE(i, routine->nr_pieces,
				routine->pieces[i].from >= offset);

	if (at == routine->nr_pieces || routine->pieces[at].from != offset)
		return NULL;
	return &routine->pieces[at];
}

uint64_t program_translate(const struct program *program, uint64_t address)
{
	const struct routine *routine = program_routine_at(program, address);
	const struct piece *piece =
		routine ? routine_piece(routine, address - routine->start) :
			  NULL;

	return piece ? routine->copy + piece->to : address;
}

unsigned int routine_inner_marks(const struct program *program,
				 const struct routine *routine)
{
	const uint8_t *marks =
		&program->marks[program_offset(program, routine->start)];
	unsigned int all = 0;

	/* A number that only looks like an address seldom hits a start. */
	for (size_t i = 1; i < routine->end - routine->start; i++)
		all |= marks[i] & (marks[i] & MARK_INSN ? ~0u : MARK_PINNED);
	return all;
}
