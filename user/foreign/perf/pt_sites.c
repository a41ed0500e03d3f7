// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "foreign/perf/pt_sites.h"
#include "util/alloc.h"

static uint32_t add_meaning(struct pt_sites *sites, struct ptw_site ptw)
{
	uint32_t index = sites->nr_meanings++;

	sites->meanings = xgrow(sites->meanings, &sites->capacity, index + 1,
				sizeof(*sites->meanings));
	sites->meanings[index] = (struct pt_meaning){ .ptw = ptw };
	sites->meanings[index].ptw.site = index;
	return index;
}

static void add_site(struct pt_sites *sites, uint32_t index,
		     struct foreign_site site, enum mst_kind kind)
{
	struct pt_meaning *meaning = &sites->meanings[index];

	site.kind = kind;
	site.implied_loads = meaning->nr_sites ? 0 : meaning->ptw.implied_loads;
	meaning->sites[meaning->nr_sites++] =
		foreign_add_site(sites->in, &site);
	if (kind == MST_STORE)
		sites->in->info.capabilities |= MST_CAN_STORES;
}

/* The second of a pair shares the site of its first, which it follows. */
static uint32_t add_second(struct pt_sites *sites, struct address_space *space,
			   uint64_t ip, struct ptw_site ptw)
{
	uint32_t first = pt_sites_find(sites, space, ip - PTWRITE_LENGTH);
	uint32_t second;

	if (first == MST_NO_ID)
		return first;
	second = add_meaning(sites, ptw);
	sites->meanings[first].ptw.role = PTW_FIRST;
	sites->meanings[second].ptw.role = PTW_SECOND;
	sites->meanings[second].ptw.site = first;
	return second;
}

/* Where @offset of @file lies. If unmapped, by the file's lowest mapping. */
static uint64_t address_of(const struct address_space *space,
			   const struct mapped_file *file, uint64_t offset)
{
	const struct mapping *lowest = NULL;

	for (size_t i = 0; i < space->nr_mappings; i++) {
		const struct mapping *mapping = &space->mappings[i];

		if (mapping->file != file)
			continue;
		if (offset - mapping->offset < mapping->end - mapping->start)
			return mapping->start + offset - mapping->offset;
		lowest = lowest ? lowest : mapping;
	}
	return lowest ? lowest->start + offset - lowest->offset : offset;
}

static uint32_t from_table(struct pt_sites *sites, struct address_space *space,
			   const struct mapping *mapping,
			   struct foreign_site site)
{
	const struct ptwrite_site *entry =
		PTW_SUPPORTED ? ptwrite_table_find(perf_places_table(mapping),
						   site.offset) :
				NULL;
	struct ptw_site ptw;
	uint32_t index;

	if (!entry)
		return MST_NO_ID;
	ptw = (struct ptw_site){
		.role = entry->role == PTWRITE_FIRST ? PTW_FIRST : PTW_ONLY,
		.scale = entry->scale,
		.element_size =
			entry->flags & PTWRITE_REPEATED ? entry->size : 0,
		.wraps_at_32 = entry->flags & PTWRITE_WRAP32,
		.displacement = ptwrite_address(entry, site.ip, 0, 0),
		.implied_loads = entry->implied_loads,
	};
	if (entry->role == PTWRITE_SECOND)
		return add_second(sites, space, site.ip, ptw);

	index = add_meaning(sites, ptw);
	site.ip = address_of(space, mapping->file, entry->original);
	site.offset = entry->original;
	site.size = entry->size;
	site.static_class = entry->static_class;
	if (entry->flags & PTWRITE_LOAD)
		add_site(sites, index, site, MST_LOAD);
	if (entry->flags & PTWRITE_STORE)
		add_site(sites, index, site, MST_STORE);
	return index;
}

/* A pc counts from the file's offset 0, or from 0 in a program that is not PIE. */
static const struct binanlys_entry *find_listed(const struct binanlys *table,
						uint64_t ip, uint64_t base)
{
	const struct binanlys_entry *entry = binanlys_find(table, ip - base);

	return entry ? entry : binanlys_find(table, ip);
}

/* It lists the base alone. A scale of 1 does not tell whether an index follows. */
static uint32_t from_binanlys(struct pt_sites *sites,
			      struct address_space *space, uint64_t base,
			      struct foreign_site site)
{
	const struct binanlys_entry *entry =
		find_listed(sites->binanlys, site.ip, base);
	bool is_index = !entry;
	struct ptw_site ptw;
	uint32_t index;

	if (is_index)
		entry = find_listed(sites->binanlys, site.ip - PTWRITE_LENGTH,
				    base);
	if (!entry)
		return MST_NO_ID;
	ptw = (struct ptw_site){
		.role = entry->scale > 1 ? PTW_FIRST : PTW_ONLY,
		.scale = entry->scale > 1 ? entry->scale : 1,
		.displacement = entry->offset,
		.implied_loads = entry->implied_loads,
	};
	if (is_index)
		return add_second(sites, space, site.ip, ptw);

	index = add_meaning(sites, ptw);
	site.static_class = entry->static_class;
	site.function = entry->function;
	add_site(sites, index, site, entry->kind);
	return index;
}

static uint32_t from_nothing(struct pt_sites *sites, struct foreign_site site)
{
	uint32_t index = add_meaning(sites, (struct ptw_site){ .scale = 1 });

	sites->meanings[index].is_raw = true;
	add_site(sites, index, site, MST_LOAD);
	return index;
}

uint32_t pt_sites_find(struct pt_sites *sites, struct address_space *space,
		       uint64_t ip)
{
	struct foreign_site site = { .ip = ip };
	const struct mapping *mapping =
		perf_places_locate(sites->places, space, &site);
	uint64_t key = ip ^ mix64(mix64(site.offset) + site.module);
	uint32_t index = map_get(&sites->known, key) - 1;

	if (index != MST_NO_ID)
		return index;
	if (mapping && perf_places_table(mapping))
		index = from_table(sites, space, mapping, site);
	else if (sites->binanlys)
		index = from_binanlys(
			sites, space,
			mapping ? address_of(space, mapping->file, 0) : 0,
			site);
	else
		index = from_nothing(sites, site);
	if (index != MST_NO_ID)
		map_put(&sites->known, key, index + 1);
	return index;
}

void pt_sites_free(struct pt_sites *sites)
{
	binanlys_free(sites->binanlys);
	map_clear(&sites->known);
	free(sites->meanings);
}
