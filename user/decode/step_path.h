/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers single steps into code blocks, and those into a window's path. */
#ifndef DECODE_STEP_PATH_H
#define DECODE_STEP_PATH_H

#include "x86/registers.h"

#define STEP_PATH_MAX 4096

/* The caller sets the first three. */
struct step_path {
	uint32_t (*define)(void *context, const struct mst_code_block *block);
	void *context;
	const uint32_t *sites; /* the window's, which grow as steps are added */

	uint32_t blocks[STEP_PATH_MAX];
	uint32_t length;
	uint32_t nr_steps;
	uint32_t nr_sites; /* in the blocks so far */

	struct mst_code_block open;
	struct x86_insn last;
	struct mst_instruction instructions[STEP_PATH_MAX];
};

void step_path_begin(struct step_path *path);
/* @insn, at @offset in @module, has brought the window to @nr_sites accesses. */
void step_path_add(struct step_path *path, const struct x86_insn *insn,
		   uint32_t module, uint64_t offset, uint32_t nr_sites);
/* Sets the path of @window, which lasts until the next begins. */
void step_path_end(struct step_path *path, struct mst_window *window);

#endif
