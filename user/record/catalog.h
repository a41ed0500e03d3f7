/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers the sites and code blocks of a recording. Each exec brings new ones,
 * since the addresses differ, so those that nobody holds are forgotten in time.
 * A forgotten site's id is given out again; a code block's is not.
 */
#ifndef RECORD_CATALOG_H
#define RECORD_CATALOG_H

#include "record/sink.h"

/* All zero is an empty one. */
struct catalog {
	struct listed_site *sites;
	size_t nr_sites, sites_capacity;
	struct map site_ids; /* a site's hash to 1 + its id */
	uint32_t first_vacant; /* 1 + an id, or 0 */

	struct listed_block *blocks;
	size_t nr_blocks, blocks_capacity;
	struct map block_places; /* a block's hash to 1 + its index */
	uint32_t next_block_id;

	size_t added; /* since the last sweep */
};

/* Both return true if *@id is new. With no @holdings it is kept for good. */
bool catalog_site(struct catalog *catalog, struct holdings *holdings,
		  const struct sink_site *site, uint32_t *id);
bool catalog_block(struct catalog *catalog, struct holdings *holdings,
		   const struct mst_code_block *block, uint32_t *id);
void catalog_release(struct catalog *catalog, struct holdings *holdings);
void catalog_free(struct catalog *catalog);

#endif
