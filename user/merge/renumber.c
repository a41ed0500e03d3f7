// SPDX-License-Identifier: GPL-2.0
/*
 * Modules are shared between files. Sites and code blocks are not: they hold the
 * addresses of one process, and views match them by module and offset.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "merge/format/recording.h"
#include "merge/renumber.h"
#include "trace/coder.h"
#include "trace/feed.h"
#include "util/alloc.h"
#include "util/texts.h"

#define BUILD_ID_BYTES_SHOWN 4

struct renumber {
	struct mst_reader *merged;
	struct pool lasting;
	struct map texts;
	struct map modules; /* by build id, or else by path; like all, id + 1 */
	struct map built_paths; /* of the modules that have a build id */
	struct map named_hosts;
	struct id_counts defined;
	uint32_t nr_hosts;
	uint32_t nr_spaces;

	/* Of the file being read. */
	const struct mst_reader *input;
	uint64_t shift_ns;
	struct id_counts before;
	struct map module_ids;
	struct map host_ids;
	struct map space_ids;

	struct pool passing;
	struct mst_record record;
	struct mst_window window;
	struct mst_hashed hashed;
	struct mst_event event;
	struct mst_table table;
	uint32_t sites[MST_WINDOW_MAX];
};

struct renumber *renumber_new(struct mst_reader *merged)
{
	struct renumber *renumber = xcalloc(1, sizeof(*renumber));

	renumber->merged = merged;
	return renumber;
}

void renumber_begin(struct renumber *renumber, const struct mst_reader *input,
		    uint64_t shift_ns)
{
	renumber->input = input;
	renumber->shift_ns = shift_ns;
	renumber->before = renumber->defined;
	map_clear(&renumber->module_ids);
	map_clear(&renumber->host_ids);
	map_clear(&renumber->space_ids);
}

void renumber_free(struct renumber *renumber)
{
	renumber_begin(renumber, NULL, 0);
	pool_free(&renumber->lasting);
	pool_free(&renumber->passing);
	map_free_values(&renumber->texts);
	map_clear(&renumber->modules);
	map_clear(&renumber->built_paths);
	map_clear(&renumber->named_hosts);
	free(renumber);
}

static void *copy_of(struct pool *pool, const void *items, size_t count,
		     size_t size)
{
	void *copy;

	if (!count)
		return NULL;
	copy = pool_alloc(pool, count * size);
	if (!copy)
		out_of_memory();
	return memcpy(copy, items, count * size);
}

static const uint32_t *shifted_ids(struct pool *pool, const uint32_t *ids,
				   size_t count, uint32_t shift)
{
	uint32_t *copy = copy_of(pool, ids, count, sizeof(*ids));

	for (size_t i = 0; i < count; i++)
		copy[i] += shift;
	return copy;
}

static uint64_t module_key(const struct mst_module *module)
{
	uint64_t key = module->build_id_size;

	for (uint32_t i = 0; i < module->build_id_size; i++)
		key = mix64(key + module->build_id[i] + 1);
	return key ?: hash_text(0, module->path);
}

/* Views know a module by its path, so a second build there needs another. */
static const char *unique_path(struct renumber *renumber,
			       const struct mst_module *module)
{
	uint64_t key = hash_text(0, module->path);
	char *path, *end;
	const char *kept;

	if (!module->build_id_size || !map_get(&renumber->built_paths, key)) {
		if (module->build_id_size)
			map_put(&renumber->built_paths, key, 1);
		return texts_keep(&renumber->texts, module->path);
	}
	path = xcalloc(strlen(module->path) + 2 + 2UL * BUILD_ID_BYTES_SHOWN,
		       1);
	end = path + sprintf(path, "%s#", module->path);
	for (size_t i = 0; i < MIN(module->build_id_size, BUILD_ID_BYTES_SHOWN);
	     i++)
		end += sprintf(end, "%02x", module->build_id[i]);
	kept = texts_keep(&renumber->texts, path);
	free(path);
	return kept;
}

static int take_module(struct renumber *renumber, struct mst_module module)
{
	uint64_t key = module_key(&module);
	uint64_t found = map_get(&renumber->modules, key);
	int error = 0;

	if (!found) {
		module.path = unique_path(renumber, &module);
		module.build_id = copy_of(&renumber->lasting, module.build_id,
					  module.build_id_size, 1);
		error = mst_define_module(renumber->merged, &module);
		found = ++renumber->defined.modules;
		map_put(&renumber->modules, key, found);
	}
	map_put(&renumber->module_ids, renumber->module_ids.count, found);
	return error;
}

/* One that the file lacks gives MST_NO_ID. */
static uint32_t module_of(const struct renumber *renumber, uint64_t id)
{
	return map_get(&renumber->module_ids, id) - 1;
}

static void keep_frame(struct renumber *renumber, struct mst_frame *frame)
{
	frame->function = texts_keep(&renumber->texts, frame->function);
	frame->file = texts_keep(&renumber->texts, frame->file);
}

static int take_site(struct renumber *renumber, struct mst_site site)
{
	struct mst_frame *callers = copy_of(&renumber->lasting, site.callers,
					    site.nr_callers, sizeof(*callers));

	for (uint32_t i = 0; i < site.nr_callers; i++)
		keep_frame(renumber, &callers[i]);
	site.callers = callers;
	site.module = module_of(renumber, site.module);
	site.function = texts_keep(&renumber->texts, site.function);
	site.file = texts_keep(&renumber->texts, site.file);
	site.field = texts_keep(&renumber->texts, site.field);
	renumber->defined.sites++;
	return mst_define_site(renumber->merged, &site);
}

static int take_code_block(struct renumber *renumber,
			   struct mst_code_block block)
{
	struct pool *lasting = &renumber->lasting;

	block.module = module_of(renumber, block.module);
	block.instructions =
		copy_of(lasting, block.instructions, block.nr_instructions,
			sizeof(*block.instructions));
	block.sites = shifted_ids(lasting, block.sites, block.nr_sites,
				  renumber->before.sites);
	block.successors =
		copy_of(lasting, block.successors, block.nr_successors,
			sizeof(*block.successors));
	keep_frame(renumber, &block.first);
	keep_frame(renumber, &block.last);
	renumber->defined.code_blocks++;
	return mst_define_code_block(renumber->merged, &block);
}

static int take_definitions(struct renumber *renumber)
{
	const struct id_counts *now = &renumber->defined;
	const struct id_counts *before = &renumber->before;
	const struct mst_reader *input = renumber->input;
	const struct mst_code_block *block;
	const struct mst_module *module;
	const struct mst_site *site;
	int error = 0;

	while (!error &&
	       (module = mst_get_module(input, renumber->module_ids.count)))
		error = take_module(renumber, *module);
	while (!error &&
	       (site = mst_get_site(input, now->sites - before->sites)))
		error = take_site(renumber, *site);
	while (!error &&
	       (block = mst_get_code_block(input, now->code_blocks -
							  before->code_blocks)))
		error = take_code_block(renumber, *block);
	return error;
}

/* Numbers @key on first sight. */
static uint32_t id_in(struct map *ids, uint64_t key, uint32_t *count)
{
	uint64_t found = map_get(ids, key);

	if (!found) {
		found = ++*count;
		map_put(ids, key, found);
	}
	return found - 1;
}

/* Hosts of two files are one if they have one name. */
static void name_host(struct renumber *renumber, uint32_t host,
		      const char *name)
{
	if (name && *name && !map_get(&renumber->host_ids, host))
		map_put(&renumber->host_ids, host,
			1 + id_in(&renumber->named_hosts, hash_text(0, name),
				  &renumber->nr_hosts));
}

static void place(struct renumber *renumber, uint32_t *host, uint32_t *space)
{
	*space = id_in(&renumber->space_ids, (uint64_t)*host << 32 | *space,
		       &renumber->nr_spaces);
	*host = id_in(&renumber->host_ids, *host, &renumber->nr_hosts);
}

/* 0 stands for no time. */
static void shift_time(const struct renumber *renumber, uint64_t *ns)
{
	*ns += *ns ? renumber->shift_ns : 0;
}

static void shift_site(const struct renumber *renumber, uint32_t *site)
{
	*site += *site != MST_NO_ID ? renumber->before.sites : 0;
}

static const struct mst_window *take_window(struct renumber *renumber,
					    const struct mst_window *from)
{
	struct mst_window *window = &renumber->window;
	uint32_t first_site = renumber->before.sites;

	*window = *from;
	place(renumber, &window->host, &window->space);
	if (window->end_ns) {
		window->start_ns += renumber->shift_ns;
		window->end_ns += renumber->shift_ns;
	}
	for (uint32_t i = 0; i < from->count; i++)
		renumber->sites[i] = from->site[i] + first_site;
	window->site = renumber->sites;
	window->stack = shifted_ids(&renumber->passing, from->stack,
				    from->stack_depth, first_site);
	window->path =
		shifted_ids(&renumber->passing, from->path, from->path_length,
			    renumber->before.code_blocks);
	return window;
}

static const struct mst_event *take_event(struct renumber *renumber,
					  const struct mst_event *from)
{
	struct mst_event *event = &renumber->event;

	*event = *from;
	if (event->type == MST_EVENT_PROCESS) {
		name_host(renumber, event->host, event->process.host);
	} else if (event->type == MST_EVENT_ALLOCATION) {
		shift_site(renumber, &event->allocation.site);
		shift_site(renumber, &event->allocation.caller);
		shift_time(renumber, &event->allocation.freed_ns);
	} else if (event->type == MST_EVENT_ALLOCATION_TOTALS) {
		shift_site(renumber, &event->allocation_totals.site);
		shift_site(renumber, &event->allocation_totals.caller);
	}
	place(renumber, &event->host, &event->space);
	shift_time(renumber, &event->time_ns);
	return event;
}

static bool is_time_column(const char *name)
{
	const char *ending = strrchr(name, '_');

	return ending && !strcmp(ending, COLUMN_TIME_ENDING);
}

static void take_cell(struct renumber *renumber, const char *column,
		      uint64_t *value)
{
	if (!strcmp(column, COLUMN_MODULE))
		*value = module_of(renumber, *value);
	else if (!strcmp(column, COLUMN_SITE))
		*value += renumber->before.sites;
	else if (!strcmp(column, COLUMN_SPACE))
		*value = id_in(&renumber->space_ids, *value,
			       &renumber->nr_spaces);
	else if (is_time_column(column))
		shift_time(renumber, value);
}

static bool has_ids(const struct mst_table *table)
{
	return table->name && (strstr(table->name, "merge.") == table->name ||
			       strstr(table->name, "sums.") == table->name);
}

static const struct mst_table *take_table(struct renumber *renumber,
					  const struct mst_table *from)
{
	size_t count = (size_t)from->nr_rows * from->nr_columns;
	struct mst_cell *cells =
		copy_of(&renumber->passing, from->cells, count, sizeof(*cells));
	struct mst_table *table = &renumber->table;
	struct recording_mark mark;

	if (recording_mark_read(from, &mark))
		name_host(renumber, from->host, mark.info.host);
	*table = *from;
	table->cells = cells;
	place(renumber, &table->host, &table->space);
	if (!has_ids(from))
		return table;
	for (size_t i = 0; i < count; i++) {
		const char *column = from->columns[i % from->nr_columns];

		if (cells[i].type == MST_CELL_UNSIGNED && column)
			take_cell(renumber, column, &cells[i].u);
	}
	return table;
}

int renumber_record(struct renumber *renumber, const struct mst_record **record)
{
	struct mst_record *taken = &renumber->record;
	int error = take_definitions(renumber);

	pool_free(&renumber->passing);
	*taken = **record;
	*record = taken;
	if (taken->type == MST_RECORD_WINDOW) {
		taken->window = take_window(renumber, taken->window);
	} else if (taken->type == MST_RECORD_HASHED) {
		renumber->hashed = *taken->hashed;
		renumber->hashed.accesses =
			take_window(renumber, taken->hashed->accesses);
		taken->hashed = &renumber->hashed;
	} else if (taken->type == MST_RECORD_EVENT) {
		taken->event = take_event(renumber, taken->event);
	} else {
		taken->table = take_table(renumber, taken->table);
	}
	return error;
}
