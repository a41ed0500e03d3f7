// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "record/catalog.h"
#include "util/alloc.h"

/* The fewest additions between two sweeps. */
#define SWEEP_AFTER 2048

struct use {
	uint32_t holders;
	bool is_kept;
	/* Released since the last sweep. A server's next child will want it. */
	bool is_recent;
};

struct listed_site {
	struct sink_site site;
	struct use use;
	uint32_t next_vacant;
};

struct listed_block {
	uint64_t hash;
	uint32_t id;
	struct use use;
};

static bool sites_equal(const struct sink_site *a, const struct sink_site *b)
{
	return a->module == b->module && a->offset == b->offset &&
	       a->ip == b->ip && a->size == b->size && a->kind == b->kind &&
	       a->static_class == b->static_class &&
	       a->implied_loads == b->implied_loads;
}

/* Gives 1 + the id of @site, or 0 and the *@key to enter it with. */
static uint64_t find_site(const struct catalog *catalog,
			  const struct sink_site *site, uint64_t *key)
{
	uint64_t found;

	*key = mix64(site->ip ^ mix64(site->offset)) ^
	       mix64((uint64_t)site->module << 32 ^ site->size << 1 ^
		     site->kind);
	while ((found = map_get(&catalog->site_ids, *key)) &&
	       !sites_equal(&catalog->sites[found - 1].site, site))
		++*key;
	return found;
}

static void hold(struct use *use, struct map *held, uint64_t key)
{
	if (!held) {
		use->is_kept = true;
	} else if (!map_get(held, key)) {
		map_put(held, key, 1);
		use->holders++;
	}
}

bool catalog_site(struct catalog *catalog, struct holdings *holdings,
		  const struct sink_site *site, uint32_t *id)
{
	uint64_t key, found = find_site(catalog, site, &key);
	bool is_new = !found;

	if (is_new) {
		found = catalog->first_vacant ?: ++catalog->nr_sites;
		if (catalog->first_vacant)
			catalog->first_vacant =
				catalog->sites[found - 1].next_vacant;
		catalog->sites = xgrow(catalog->sites, &catalog->sites_capacity,
				       found, sizeof(*catalog->sites));
		catalog->sites[found - 1] =
			(struct listed_site){ .site = *site };
		map_put(&catalog->site_ids, key, found);
		catalog->added++;
	}
	*id = found - 1;
	hold(&catalog->sites[*id].use, holdings ? &holdings->sites : NULL, *id);
	return is_new;
}

/* Its place and extent tell its instructions. */
static uint64_t hash_block(const struct mst_code_block *block)
{
	uint64_t hash = mix64(block->ip ^ mix64(block->offset));

	hash = mix64(hash +
		     ((uint64_t)block->module << 32 | block->nr_instructions));
	for (uint32_t i = 0; i < block->nr_sites; i++)
		hash = mix64(hash + block->sites[i] + 1);
	return hash;
}

bool catalog_block(struct catalog *catalog, struct holdings *holdings,
		   const struct mst_code_block *block, uint32_t *id)
{
	uint64_t hash = hash_block(block);
	uint64_t found = map_get(&catalog->block_places, hash);
	bool is_new = !found;

	if (is_new) {
		found = ++catalog->nr_blocks;
		catalog->blocks =
			xgrow(catalog->blocks, &catalog->blocks_capacity, found,
			      sizeof(*catalog->blocks));
		catalog->blocks[found - 1] =
			(struct listed_block){ .hash = hash,
					       .id = catalog->next_block_id++ };
		map_put(&catalog->block_places, hash, found);
		catalog->added++;
	}
	*id = catalog->blocks[found - 1].id;
	hold(&catalog->blocks[found - 1].use,
	     holdings ? &holdings->blocks : NULL, hash);
	return is_new;
}

static bool survives_sweep(struct use *use)
{
	bool survives = use->holders || use->is_kept || use->is_recent;

	use->is_recent = false;
	return survives;
}

/* Whoever held a block held its sites too, so it never outlives them. */
static void sweep(struct catalog *catalog)
{
	size_t kept = 0;

	map_clear(&catalog->site_ids);
	catalog->first_vacant = 0;
	for (size_t number = catalog->nr_sites; number; number--) {
		struct listed_site *listed = &catalog->sites[number - 1];
		uint64_t key;

		if (survives_sweep(&listed->use)) {
			find_site(catalog, &listed->site, &key);
			map_put(&catalog->site_ids, key, number);
		} else {
			listed->next_vacant = catalog->first_vacant;
			catalog->first_vacant = number;
		}
	}
	map_clear(&catalog->block_places);
	for (size_t i = 0; i < catalog->nr_blocks; i++) {
		if (!survives_sweep(&catalog->blocks[i].use))
			continue;
		catalog->blocks[kept++] = catalog->blocks[i];
		map_put(&catalog->block_places, catalog->blocks[i].hash, kept);
	}
	catalog->nr_blocks = kept;
	catalog->added = 0;
}

static void let_go(struct use *use)
{
	use->holders--;
	use->is_recent = true;
}

void catalog_release(struct catalog *catalog, struct holdings *holdings)
{
	const struct map *sites = &holdings->sites, *blocks = &holdings->blocks;

	/* A sweep visits everything, so it waits for a quarter to be new. */
	if (catalog->added >= SWEEP_AFTER &&
	    catalog->added >=
		    (catalog->site_ids.count + catalog->nr_blocks) / 4)
		sweep(catalog);
	for (size_t i = 0; i < sites->capacity; i++)
		if (sites->entries[i].value)
			let_go(&catalog->sites[sites->entries[i].key].use);
	for (size_t i = 0; i < blocks->capacity; i++) {
		uint64_t found;

		if (!blocks->entries[i].value)
			continue;
		found = map_get(&catalog->block_places, blocks->entries[i].key);
		let_go(&catalog->blocks[found - 1].use);
	}
	map_clear(&holdings->sites);
	map_clear(&holdings->blocks);
}

void catalog_free(struct catalog *catalog)
{
	map_clear(&catalog->site_ids);
	map_clear(&catalog->block_places);
	free(catalog->sites);
	free(catalog->blocks);
}
