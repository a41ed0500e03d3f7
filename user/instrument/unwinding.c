// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdlib.h>

#include "instrument/unwinding.h"
#include "util/alloc.h"
#include "util/order.h"

#define RELATIVE (DW_EH_PE_pcrel | DW_EH_PE_sdata4)
#define SHORT_ADVANCE_MAX 0x3f

/* A row of .eh_frame_hdr. */
struct row {
	uint64_t start;
	uint64_t entry;
};

struct writer {
	const struct program *program;
	struct part *frames;
	uint32_t *kinds; /* the offset of each CIE */
	struct row *rows;
	size_t nr_rows;
};

static void put(struct part *part, uint64_t value, size_t size)
{
	buffer_put(&part->bytes, &value, size);
}

static void put_all(struct part *part, struct cursor bytes)
{
	buffer_put(&part->bytes, bytes.at, cursor_left(&bytes));
}

static void put_pointer(struct part *part, uint64_t address)
{
	put(part, address ? address - part_end(part) : 0, 4);
}

/* Of fixed length, so that it can count from its own end. */
static void put_long_varint(struct part *part, uint64_t value)
{
	for (int i = 1; i < VARINT_MAX; i++, value >>= 7)
		put(part, value | 0x80, 1);
	put(part, value, 1);
}

static void put_signed_varint(struct part *part, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		put(part, value | 0x80, 1);
	put(part, value & 0x7f, 1);
}

/* Where the instruction before @offset ends in the copy. */
static uint32_t boundary(const struct routine *routine, uint64_t offset)
{
	const struct piece *piece = routine_piece(routine, offset);

	return piece->to - piece->padding;
}

/* 0 stands for none, even where the copy starts with padding. */
static uint32_t landing_pad(const struct routine *routine,
			    const struct lsda_site *site)
{
	return site->landing_pad ?
		       routine_piece(routine, site->landing_pad)->to :
		       0;
}

/*
 * The table of types stays where it is, with its relocations: the distance to
 * it is unsigned, but wraps around.
 */
static void write_handlers(struct part *part, const struct program *program,
			   const struct routine *routine)
{
	struct buffer sites = { 0 };
	struct lsda_site site;
	struct lsda lsda;

	lsda_read(&lsda, &program->image, routine->frame->lsda);
	while (lsda_next_site(&lsda, &site)) {
		uint32_t start = boundary(routine, site.start);

		buffer_put_varint(&sites, start);
		buffer_put_varint(&sites, boundary(routine, site.end) - start);
		buffer_put_varint(&sites, landing_pad(routine, &site));
		buffer_put_varint(&sites, site.action);
	}
	put(part, DW_EH_PE_omit, 1);
	put(part, lsda.type_encoding, 1);
	if (lsda.type_encoding != DW_EH_PE_omit)
		put_long_varint(part, lsda.types - part_end(part) - VARINT_MAX);
	put(part, DW_EH_PE_uleb128, 1);
	buffer_put_varint(&part->bytes, sites.size);
	buffer_put(&part->bytes, sites.data, sites.size);
	put_all(part, lsda.actions);
	part->bytes.failed |= sites.failed;
	buffer_free(&sites);
}

static size_t begin_entry(struct part *part)
{
	put(part, 0, 4);
	return part->bytes.size - 4;
}

static void end_entry(struct part *part, size_t start)
{
	put(part, DW_CFA_nop, -part->bytes.size % 8);
	if (!part->bytes.failed)
		store_le32(part->bytes.data + start,
			   part->bytes.size - start - 4);
}

static bool has_lsdas(const struct frame_kind *kind)
{
	return kind->lsda_encoding != DW_EH_PE_omit;
}

static size_t write_kind(struct part *part, const struct frame_kind *kind)
{
	size_t start = begin_entry(part);

	put(part, 0, 4); /* a CIE */
	put(part, 1, 1); /* version */
	put(part, 'z', 1);
	put(part, 'P', !!kind->personality);
	put(part, 'L', has_lsdas(kind));
	put(part, 'R', 1);
	put(part, 'S', kind->is_signal);
	put(part, '\0', 1);
	buffer_put_varint(&part->bytes, kind->code_alignment);
	put_signed_varint(part, kind->data_alignment);
	put(part, kind->return_register, 1);
	put(part, (kind->personality ? 5 : 0) + has_lsdas(kind) + 1, 1);
	if (kind->personality) {
		put(part,
		    RELATIVE |
			    (kind->personality_is_indirect ? DW_EH_PE_indirect :
							     0),
		    1);
		put_pointer(part, kind->personality);
	}
	put(part, RELATIVE, has_lsdas(kind));
	put(part, RELATIVE, 1);
	put_all(part, kind->rules);
	end_entry(part, start);
	return start;
}

static void put_advance(struct part *part, uint32_t advance)
{
	if (advance <= SHORT_ADVANCE_MAX) {
		put(part, DW_CFA_advance_loc | advance, 1);
	} else if (advance <= UINT16_MAX) {
		put(part, DW_CFA_advance_loc2, 1);
		put(part, advance, 2);
	} else {
		put(part, DW_CFA_advance_loc4, 1);
		put(part, advance, 4);
	}
}

static void put_moved_rules(struct part *part, const struct routine *routine)
{
	struct cursor rules = routine->frame->rules;
	struct frame_rule rule;
	uint64_t offset = 0;

	while (frame_next_rule(&rules, &rule)) {
		if (rule.advance)
			put_advance(part,
				    boundary(routine, offset + rule.advance) -
					    boundary(routine, offset));
		offset += rule.advance;
		put_all(part, rule.bytes);
	}
}

/* With @moved, the rules are those of that routine's copy. */
static void write_frame(struct writer *writer, const struct frame *frame,
			const struct routine *moved)
{
	bool has_lsda = has_lsdas(&writer->program->frames.kinds[frame->kind]);
	struct part *part = writer->frames;
	size_t start = begin_entry(part);

	writer->rows[writer->nr_rows++] =
		(struct row){ frame->start, part->address + start };
	put(part, part->bytes.size - writer->kinds[frame->kind], 4);
	put_pointer(part, frame->start);
	put(part, frame->end - frame->start, 4);
	put(part, has_lsda ? 4 : 0, 1);
	if (has_lsda)
		put_pointer(part, frame->lsda);
	if (moved)
		put_moved_rules(part, moved);
	else
		put_all(part, frame->rules);
	end_entry(part, start);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void write_index(struct part *part, struct writer *writer)
{
	qsort(writer->rows, writer->nr_rows, sizeof(struct row), compare_rows);
	put(part, 1, 1); /* version */
	put(part, RELATIVE, 1);
	put(part, DW_EH_PE_udata4, 1);
	put(part, DW_EH_PE_datarel | DW_EH_PE_sdata4, 1);
	put_pointer(part, writer->frames->address);
	put(part, writer->nr_rows, 4);
	for (size_t i = 0; i < writer->nr_rows; i++) {
		put(part, writer->rows[i].start - part->address, 4);
		put(part, writer->rows[i].entry - part->address, 4);
	}
}

/* Returns the frame of each routine's copy; all zero where there is none. */
static struct frame *move_frames(struct part *handlers,
				 const struct program *program)
{
	struct frame *frames = xcalloc(program->nr_routines, sizeof(*frames));

	for (size_t i = 0; i < program->nr_routines; i++) {
		const struct routine *routine = &program->routines[i];

		if (!routine->pieces || !routine->frame)
			continue;
		frames[i].start = routine->copy;
		frames[i].end = routine->copy + routine->copy_size;
		frames[i].kind = routine->frame->kind;
		if (routine->frame->lsda) {
			frames[i].lsda = part_end(handlers);
			write_handlers(handlers, program, routine);
		}
	}
	return frames;
}

void unwinding_write(struct unwinding *unwinding, const struct program *program,
		     uint64_t address)
{
	const struct frames *frames = &program->frames;
	struct writer writer = {
		.program = program,
		.frames = &unwinding->frames,
		.kinds = xcalloc(frames->nr_kinds, sizeof(*writer.kinds)),
		.rows = xcalloc(2 * frames->count, sizeof(*writer.rows)),
	};
	struct frame *moved;

	unwinding->handlers.address = address;
	moved = move_frames(&unwinding->handlers, program);

	writer.frames->address = align_up(part_end(&unwinding->handlers), 8);
	for (size_t i = 0; i < frames->nr_kinds; i++)
		writer.kinds[i] = write_kind(writer.frames, &frames->kinds[i]);
	for (size_t i = 0; i < frames->count; i++)
		write_frame(&writer, &frames->all[i], NULL);
	for (size_t i = 0; i < program->nr_routines; i++)
		if (moved[i].start)
			write_frame(&writer, &moved[i], &program->routines[i]);
	put(writer.frames, 0, 4); /* the terminator */

	unwinding->index.address = part_end(writer.frames);
	write_index(&unwinding->index, &writer);
	free(moved);
	free(writer.kinds);
	free(writer.rows);
}
