// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/code/code.h"
#include "util/alloc.h"

static enum role role_of(const struct mst_site *site)
{
	if (site->static_class == MST_CLASS_CONSTANT)
		return site->kind == MST_LOAD ? ROLE_SLOT_LOAD :
						ROLE_SLOT_STORE;
	return site->kind == MST_LOAD ? ROLE_LOAD : ROLE_STORE;
}

static void learn(struct code *code)
{
	const struct mst_code_block *block;
	const struct mst_site *site;

	while ((site = mst_get_site(code->trace, code->nr_sites))) {
		code->roles = xgrow(code->roles, &code->site_capacity,
				    code->nr_sites + 1, sizeof(*code->roles));
		code->roles[code->nr_sites++] = role_of(site);
	}
	while ((block = mst_get_code_block(code->trace, code->nr_blocks))) {
		struct block_size size = { block->nr_instructions, 0 };

		for (uint32_t i = 0; i < block->nr_instructions; i++)
			size.nr_sites += block->instructions[i].nr_sites;
		code->sizes = xgrow(code->sizes, &code->block_capacity,
				    code->nr_blocks + 1, sizeof(size));
		code->sizes[code->nr_blocks++] = size;
	}
}

bool code_explains(struct code *code, const struct mst_window *window)
{
	uint64_t nr_sites = 0;

	if (!window->path_length)
		return false;
	learn(code);
	for (uint32_t i = 0; i < window->path_length; i++)
		nr_sites += code->sizes[window->path[i]].nr_sites;
	return nr_sites == window->count;
}

void code_free(struct code *code)
{
	free(code->sizes);
	free(code->roles);
}
