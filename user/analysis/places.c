// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/places.h"
#include "util/alloc.h"

const char *module_path(const struct mst_reader *trace,
			const struct mst_site *site)
{
	const struct mst_module *module = mst_get_module(trace, site->module);

	return module ? module->path : NULL;
}

const char *site_module(const struct context *context,
			const struct mst_site *site)
{
	return module_path(context->trace, site);
}

uint64_t function_key(const struct mst_site *site, const char *module)
{
	return hash_text(hash_text(0, module), site->function);
}

uint64_t line_key(const struct mst_site *site, const char *module)
{
	if (site->file && site->line)
		return hash_text(site->line * UINT64_C(0x10000), site->file);
	return hash_text(0, module) + (module ? site->offset : site->ip);
}

struct rank rank_of_place(const struct context *context,
			  const struct mst_site *site)
{
	return (struct rank){ .context = context,
			      .site = site,
			      .module = site_module(context, site) };
}

struct rank rank_of_site(const struct context *context, uint32_t id)
{
	return rank_of_place(context, mst_get_site(context->trace, id));
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void rank_add_function(struct table *table, const struct rank *rank)
{
	const char *module = rank->module ? last_part(rank->module) : "unknown";

	if (rank->site->function)
		table_add_text(table, rank->site->function);
	else
		table_add_format(table, module[0] == '[' ? "%s" : "[%s]",
				 module);
}

void rank_add_line(struct table *table, const struct rank *rank)
{
	table_add_known(table, rank->site->line);
}

void rank_add_place(struct table *table, const struct rank *rank)
{
	const struct mst_site *site = rank->site;

	if (site->file && site->line)
		table_add_format(table, "%s:%" PRIu32, last_part(site->file),
				 site->line);
	else if (rank->module)
		table_add_format(table, "%s+0x%" PRIx64,
				 last_part(rank->module), site->offset);
	else if (site->ip)
		table_add_format(table, "0x%" PRIx64, site->ip);
	else
		table_add_text(table, "[unknown]");
}

struct function_ids function_ids_of(const struct context *context)
{
	struct function_ids functions = { 0 };
	struct map ids = { 0 };
	uint32_t nr_sites = 0;

	while (mst_get_site(context->trace, nr_sites))
		nr_sites++;
	functions.of_site = xcalloc(nr_sites + 1, sizeof(uint32_t));
	functions.a_site = xcalloc(nr_sites + 1, sizeof(uint32_t));
	for (uint32_t id = 0; id < nr_sites; id++) {
		struct rank rank = rank_of_site(context, id);
		uint64_t key = function_key(rank.site, rank.module);

		if (!map_get(&ids, key)) {
			functions.a_site[functions.count] = id;
			map_put(&ids, key, ++functions.count);
		}
		functions.of_site[id] = map_get(&ids, key) - 1;
	}
	map_clear(&ids);
	return functions;
}

void function_ids_free(struct function_ids *functions)
{
	free(functions->of_site);
	free(functions->a_site);
}
