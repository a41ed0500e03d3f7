// SPDX-License-Identifier: GPL-2.0
#include "decode/step_path.h"

void step_path_begin(struct step_path *path)
{
	path->length = path->nr_steps = path->nr_sites = 0;
	path->open.nr_instructions = 0;
}

static void close_block(struct step_path *path)
{
	struct mst_code_block *block = &path->open;
	uint64_t successors[X86_SUCCESSORS_MAX];

	if (!block->nr_instructions)
		return;
	x86_end_block(block, &path->last, successors);
	path->blocks[path->length] = path->define(path->context, block);
	path->length++;
	path->nr_sites += block->nr_sites;
	*block = (struct mst_code_block){ 0 };
}

void step_path_add(struct step_path *path, const struct x86_insn *insn,
		   uint32_t module, uint64_t offset, uint32_t nr_sites)
{
	struct mst_code_block *block = &path->open;
	/* As their number of accesses varies, these are blocks of their own. */
	bool stands_alone =
		insn->nr_accesses && insn->accesses[0].form >= FORM_REPEATED;
	struct mst_instruction *instruction;

	if (path->nr_steps++ >= STEP_PATH_MAX)
		return;
	if (stands_alone || insn->pc != x86_next_pc(&path->last) ||
	    module != block->module)
		close_block(path);
	if (!block->nr_instructions)
		*block = (struct mst_code_block){
			.module = module,
			.offset = offset,
			.ip = insn->pc,
			.instructions = path->instructions,
			.sites = path->sites + path->nr_sites,
		};
	instruction = &path->instructions[block->nr_instructions++];
	*instruction = x86_instruction_of(insn);
	instruction->nr_sites = nr_sites - path->nr_sites - block->nr_sites;
	block->nr_sites += instruction->nr_sites;
	path->last = *insn;
	if (stands_alone || insn->flow != FLOW_NEXT)
		close_block(path);
}

void step_path_end(struct step_path *path, struct mst_window *window)
{
	close_block(path);
	window->path = path->blocks;
	window->path_length = path->nr_steps > STEP_PATH_MAX ? 0 : path->length;
}
