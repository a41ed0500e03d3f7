// SPDX-License-Identifier: GPL-2.0
/*
 * read-paths TRACE
 *
 * Writes the ip of each instruction on the windows' paths, with an empty line
 * before a window that does not continue the last.  Fails unless each path has
 * exactly its window's sites, each at its instruction.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <memsamp/trace.h>

struct walk {
	struct mst_reader *reader;
	const struct mst_window *window;
	uint32_t access;
	uint64_t last_ip;
	enum mst_kind last_kind;
};

static bool follows_itself(const struct mst_code_block *block)
{
	return block->nr_instructions == 1 && block->nr_successors &&
	       block->successors[0] == block->offset;
}

/* Whether the last window ended amid this block's first instruction. */
static bool goes_on(const struct walk *walk, const struct mst_code_block *block)
{
	if (!walk->window->continues || block->ip != walk->last_ip ||
	    !block->nr_sites)
		return false;
	return !follows_itself(block) ||
	       (walk->last_kind == MST_LOAD &&
		mst_get_site(walk->reader, block->sites[0])->kind == MST_STORE);
}

static void take_site(struct walk *walk, uint32_t id, uint64_t ip)
{
	const struct mst_site *site = mst_get_site(walk->reader, id);

	if (walk->access == walk->window->count ||
	    walk->window->site[walk->access++] != id || site->ip != ip)
		errx(1, "%#" PRIx64 ": not the window's next access", ip);
	walk->last_kind = site->kind;
}

static void walk_block(struct walk *walk, uint32_t id, bool is_first)
{
	const struct mst_code_block *block =
		mst_get_code_block(walk->reader, id);
	bool skips_first = is_first && goes_on(walk, block);
	const uint32_t *site = block->sites;
	uint64_t ip = block->ip;

	for (uint32_t i = 0; i < block->nr_instructions; i++) {
		if (i || !skips_first)
			printf("0x%" PRIx64 "\n", ip);
		for (uint32_t n = block->instructions[i].nr_sites; n; n--)
			take_site(walk, *site++, ip);
		walk->last_ip = ip;
		ip += block->instructions[i].length;
	}
}

int main(int argc, char **argv)
{
	const struct mst_record *record;
	struct walk walk = { 0 };
	int status;

	if (argc != 2 || mst_open(argv[1], &walk.reader))
		errx(2, "usage: read-paths TRACE");
	while ((status = mst_next(walk.reader, &record)) > 0) {
		if (record->type != MST_RECORD_WINDOW)
			continue;
		if (walk.window && !record->window->continues)
			putchar('\n');
		walk.window = record->window;
		walk.access = 0;
		for (uint32_t i = 0; i < walk.window->path_length; i++)
			walk_block(&walk, walk.window->path[i], !i);
		if (walk.access != walk.window->count)
			errx(1, "a window has accesses beyond its path");
	}
	mst_close(walk.reader);
	return status < 0;
}
