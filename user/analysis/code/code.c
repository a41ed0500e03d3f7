// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/code/code.h"
#include "util/alloc.h"

static enum role role_of(const struct mst_site *site)
{
	if (site->static_class == MST_CLASS_CONSTANT)
		return site->kind == MST_LOAD ? ROLE_SLOT_LOAD :
						ROLE_SLOT_STORE;
	return site->kind == MST_LOAD ? ROLE_LOAD : ROLE_STORE;
}

static struct block_size size_of(const struct mst_code_block *block)
{
	struct block_size size = { .nr_instructions = block->nr_instructions };

	for (uint32_t i = 0; i < block->nr_instructions; i++) {
		uint32_t count = block->instructions[i].nr_sites;

		if (count > 1 && block->sites[size.nr_sites] ==
					 block->sites[size.nr_sites + 1])
			size.has_lanes = true;
		size.nr_sites += count;
	}
	return size;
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
		struct block_size size = size_of(block);

		code->has_lanes |= size.has_lanes;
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

static void mark_lanes(const struct mst_code_block *block, bool *is_lane)
{
	for (uint32_t i = 0, at = 0; i < block->nr_instructions; i++)
		for (uint32_t j = 0; j < block->instructions[i].nr_sites;
		     j++, at++)
			is_lane[at] =
				j && block->sites[at] == block->sites[at - 1];
}

void code_find_lanes(const struct code *code, const struct mst_window *window,
		     bool *is_lane)
{
	memset(is_lane, false, window->count);
	for (uint32_t i = 0; i < window->path_length; i++) {
		struct block_size size = code->sizes[window->path[i]];

		if (size.has_lanes)
			mark_lanes(mst_get_code_block(code->trace,
						      window->path[i]),
				   is_lane);
		is_lane += size.nr_sites;
	}
}

void code_free(struct code *code)
{
	free(code->sizes);
	free(code->roles);
}
