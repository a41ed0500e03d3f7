// SPDX-License-Identifier: GPL-2.0
#include "instrument/hazards.h"
#include "util/alloc.h"

/* Where the thread keeps its stack's limit under -fsplit-stack. */
#define SPLIT_STACK_LIMIT 0x70

/* Runtimes that find their own frames by return address. */
static const char *const runtime_sections[] = { ".gopclntab", ".go.buildinfo",
						".llvm_stackmaps" };
static const char *const runtime_symbols[] = { "caml_program", "hs_init_ghc" };

static void find_runtime(void *found, const struct image_symbol *symbol)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtime_symbols); i++)
		*(bool *)found |= !strcmp(symbol->name, runtime_symbols[i]);
}

const char *hazard_of_file(const struct image *image)
{
	bool has_runtime = false;

	if (image_section(image, PTWRITE_SECTION))
		return "it is already instrumented; start from the original";
	for (size_t i = 0; i < ARRAY_SIZE(runtime_sections); i++)
		has_runtime |= !!image_section(image, runtime_sections[i]);
	image_symbols(image, find_runtime, &has_runtime);
	if (has_runtime)
		return "its runtime (Go, OCaml, Haskell or the like) relies on the addresses of its code; record it with --source burst";
	return NULL;
}

const char *hazard_of_insn(const struct routine *routine,
			   const struct x86_insn *insn)
{
	const struct x86_mem *operand = &insn->operand;

	if (insn->flow == FLOW_UNSUPPORTED)
		return "it holds data, or an instruction that cannot be moved";
	if (insn->flow == FLOW_CALL && insn->target != routine->start &&
	    routine_holds(routine, insn->target))
		return "it calls into itself, as a retpoline does";
	/* __morestack steps over the one byte of ret that follows its call. */
	if (operand->segment == SEG_FS && operand->base == NO_REG &&
	    operand->disp == SPLIT_STACK_LIMIT)
		return "it has a split stack";
	return NULL;
}

static bool is_boundary(const struct program *program,
			const struct routine *routine, uint64_t offset)
{
	uint64_t size = routine->end - routine->start;

	return offset == size ||
	       (offset < size &&
		program_marks(program, routine->start + offset) & MARK_INSN);
}

static bool rules_can_move(const struct program *program,
			   const struct routine *routine)
{
	const struct frame_kind *kind =
		&program->frames.kinds[routine->frame->kind];
	struct cursor rules = routine->frame->rules;
	struct frame_rule rule;
	uint64_t offset = 0;

	while (frame_next_rule(&rules, &rule))
		if (!is_boundary(program, routine, offset += rule.advance))
			return false;
	return !rules.failed && kind->code_alignment == 1 && !kind->is_signal;
}

static bool handlers_can_move(const struct program *program,
			      const struct routine *routine)
{
	struct lsda_site site;
	struct lsda lsda;

	if (!routine->frame->lsda)
		return true;
	if (!lsda_read(&lsda, &program->image, routine->frame->lsda))
		return false;
	while (lsda_next_site(&lsda, &site))
		if (!is_boundary(program, routine, site.start) ||
		    !is_boundary(program, routine, site.end) ||
		    !is_boundary(program, routine, site.landing_pad))
			return false;
	return true;
}

const char *hazard_of_routine(const struct program *program,
			      const struct routine *routine)
{
	static const char v8_builtin[] = "Builtins_";
	unsigned int marks = routine_inner_marks(program, routine);

	if (marks & MARK_PINNED)
		return "it holds a restartable sequence";
	/* With no jump to use them, they are for comparing, or are data. */
	if (marks & (MARK_TAKEN | MARK_STORED) && !(marks & MARK_CASE) &&
	    !routine->jumps_indirectly)
		return "addresses inside it are used as data";
	if (routine->name &&
	    !strncmp(routine->name, v8_builtin, sizeof(v8_builtin) - 1))
		return "V8 relies on its address";
	if (routine->frame && !rules_can_move(program, routine))
		return "its unwind information cannot be moved";
	if (routine->frame && !handlers_can_move(program, routine))
		return "its exception table cannot be moved";
	return NULL;
}
