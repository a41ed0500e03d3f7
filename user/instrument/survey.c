// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/hazards.h"
#include "instrument/survey.h"
#include "symbol/spans.h"
#include "util/alloc.h"

/* Offsets in a routine and in its copy have 32 bits. */
#define ROUTINE_MAX (64 << 20)

struct survey {
	struct program *program;
	struct spans framed; /* item: the frame's index */
	struct spans extents; /* item: 1 + the frame's index, or 0 */
	const Elf64_Shdr *rseq;
};

/* The loader and lazy binding rely on the layout of the stubs in a PLT. */
static bool may_be_routine(const struct image *image, uint64_t start,
			   uint64_t end)
{
	const Elf64_Shdr *section = image_code_at(image, start);

	return section && start < end && end - start < ROUTINE_MAX &&
	       end <= section->sh_addr + section->sh_size &&
	       !image_is_stub(image, start);
}

static bool is_function(const Elf64_Sym *symbol)
{
	return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
	       ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static void add_symbol(void *context, const struct image_symbol *symbol)
{
	struct survey *survey = context;
	uint64_t start = symbol->entry.st_value;
	uint64_t end = start + symbol->entry.st_size;
	int type = ELF64_ST_TYPE(symbol->entry.st_info);

	if (is_function(&symbol->entry) || type == STT_NOTYPE)
		program_mark(survey->program, start, MARK_TARGET);
	else if (type == STT_OBJECT)
		program_mark(survey->program, start, MARK_TAKEN);
	if (is_function(&symbol->entry) &&
	    !spans_find(&survey->framed, start) &&
	    spans_next_start(&survey->framed, start) >= end &&
	    may_be_routine(&survey->program->image, start, end))
		spans_add(&survey->extents, start, end, 0);
}

static void name_routine(void *context, const struct image_symbol *symbol)
{
	struct routine *routine =
		program_routine_at(context, symbol->entry.st_value);

	if (routine && routine->start == symbol->entry.st_value &&
	    is_function(&symbol->entry) && *symbol->name)
		routine->name = symbol->name;
}

/* Of extents that overlap, the first is taken. */
static void make_routines(struct program *program, const struct spans *extents)
{
	uint64_t end = 0;

	program->routines = xcalloc(extents->count, sizeof(struct routine));
	for (size_t i = 0; i < extents->count; i++) {
		const struct span *extent = &extents->all[i];

		program_mark(program, extent->start, MARK_TARGET);
		if (extent->start < end)
			continue;
		end = extent->end;
		program->routines[program->nr_routines++] = (struct routine){
			.start = extent->start,
			.end = end,
			.frame =
				extent->item ?
					&program->frames.all[extent->item - 1] :
					NULL,
			.is_chosen =
				program_is_chosen(program, extent->start, end),
		};
	}
}

static void find_routines(struct survey *survey)
{
	struct program *program = survey->program;

	for (size_t i = 0; i < program->frames.count; i++) {
		const struct frame *frame = &program->frames.all[i];

		spans_add(&survey->framed, frame->start, frame->end, i);
		if (may_be_routine(&program->image, frame->start, frame->end))
			spans_add(&survey->extents, frame->start, frame->end,
				  i + 1);
	}
	spans_sort(&survey->framed);
	image_symbols(&program->image, add_symbol, survey);
	spans_sort(&survey->extents);
	make_routines(program, &survey->extents);
	image_symbols(&program->image, name_routine, program);
}

static void mark_references(struct program *program,
			    const struct x86_insn *insn)
{
	bool is_fixed = !image_is_movable(&program->image);

	if (insn->target)
		program_mark(program, insn->target, MARK_TARGET);
	else if (is_fixed)
		program_mark(program, insn->immediate, MARK_TAKEN);
	if (insn->rip_relative || is_fixed)
		program_mark(program, insn->operand.disp, MARK_TAKEN);
}

static void scan_routine(struct program *program, struct routine *routine)
{
	struct x86_insn insn = { 0 };

	for (uint64_t at = routine->start; at < routine->end;
	     at += insn.length) {
		program_decode(program, &insn, at, routine->end);
		program_mark(program, at, MARK_INSN);
		mark_references(program, &insn);
		routine->jumps_indirectly |= insn.flow == FLOW_JUMP_INDIRECT;
		if (!routine->hazard)
			routine->hazard = hazard_of_insn(routine, &insn);
	}
	if (insn.flow != FLOW_RETURN && insn.flow != FLOW_JUMP &&
	    insn.flow != FLOW_JUMP_INDIRECT)
		program_mark(program, routine->end, MARK_TARGET);
}

/* Code that nothing describes stays as it is, but may jump into routines. */
static void scan_gap(struct program *program, uint64_t start, uint64_t end,
		     bool is_stubs)
{
	bool is_padding = true, is_listed = is_stubs;
	struct x86_insn insn;

	for (uint64_t at = start; at < end; at += insn.length) {
		program_decode(program, &insn, at, end);
		mark_references(program, &insn);
		is_padding &= insn.is_nop || insn.bytes[0] == INT3;
		for (int i = 0; is_padding && i < insn.length; i++)
			program_mark(program, at + i, MARK_PADDING);
		if (!is_listed && insn.nr_accesses && insn.bytes[0] &&
		    program_is_chosen(program, at, at + 1)) {
			program_omit(
				program, LEFT_FUNCTION, at,
				"neither unwind information nor a symbol gives its extent");
			is_listed = true;
		}
	}
}

static void scan_section(struct program *program, const Elf64_Shdr *section)
{
	uint64_t at = section->sh_addr, end = at + section->sh_size;
	bool is_stubs = image_is_stub(&program->image, at);

	for (size_t i = 0; i < program->nr_routines; i++) {
		const struct routine *routine = &program->routines[i];

		if (routine->start >= at && routine->end <= end) {
			scan_gap(program, at, routine->start, is_stubs);
			at = routine->end;
		}
	}
	scan_gap(program, at, end, is_stubs);
}

static void mark_landing_pads(struct program *program,
			      const struct frame *frame)
{
	struct lsda_site site;
	struct lsda lsda;

	if (frame->lsda && lsda_read(&lsda, &program->image, frame->lsda))
		while (lsda_next_site(&lsda, &site))
			program_mark(program, frame->start + site.landing_pad,
				     MARK_TARGET);
}

static void mark_pointer(void *context, uint64_t place, uint64_t value)
{
	const struct survey *survey = context;
	struct program *program = survey->program;
	struct routine *relocated = program_routine_at(program, place);

	if (relocated)
		relocated->hazard = "the loader patches its code";
	program_mark(program, value, MARK_STORED);
	if (survey->rseq &&
	    place - survey->rseq->sh_addr < survey->rseq->sh_size)
		program_mark(program, value, MARK_PINNED);
}

/* Anything whose address is taken may be a table of offsets from itself. */
static void guess_table(struct program *program, uint64_t base)
{
	struct cursor entries = image_at(&program->image, base);
	int32_t offset;

	for (uint64_t at = base;
	     (at == base || !(program_marks(program, at) & MARK_TAKEN)) &&
	     cursor_read(&entries, &offset, sizeof(offset));
	     at += sizeof(offset)) {
		uint64_t target = base + offset;

		if (!program_routine_at(program, target) &&
		    !program_routine_at(program, target - 1))
			return;
		program_mark(program, target, MARK_GUESSED);
	}
}

static void guess_tables(struct program *program, const Elf64_Phdr *segment)
{
	const uint8_t *marks = &program->marks[segment->p_offset];

	for (uint64_t i = 0; i < segment->p_filesz; i++)
		if (marks[i] & MARK_TAKEN && !(marks[i] & MARK_INSN))
			guess_table(program, segment->p_vaddr + i);
}

void survey(struct program *program)
{
	const struct image *image = &program->image;
	struct survey survey = { .program = program,
				 .rseq = image_section(image, "__rseq_cs") };

	program->marks = xcalloc(image->size, 1);
	program_mark(program, image->header.e_entry, MARK_TARGET);
	find_routines(&survey);
	for (size_t i = 0; i < program->nr_routines; i++)
		scan_routine(program, &program->routines[i]);
	for (size_t i = 0; i < image->header.e_shnum; i++)
		if (section_is_code(&image->sections[i]))
			scan_section(program, &image->sections[i]);
	for (size_t i = 0; i < program->frames.count; i++)
		mark_landing_pads(program, &program->frames.all[i]);
	image_pointers(image, mark_pointer, &survey);
	for (size_t i = 0; i < image->header.e_phnum; i++)
		if (image->segments[i].p_type == PT_LOAD)
			guess_tables(program, &image->segments[i]);
	spans_free(&survey.framed);
	spans_free(&survey.extents);
}
