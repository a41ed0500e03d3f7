// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "record/scribe.h"
#include "trace/accesses.h"
#include "util/alloc.h"

#define DWARF_FRAME_POINTER 6 /* of x86-64, where all code blocks come from */

struct known_module {
	struct symbol_file *file;
};

static void remember_module(struct scribe *scribe, struct symbol_file *file)
{
	scribe->modules =
		xgrow(scribe->modules, &scribe->modules_capacity,
		      scribe->nr_modules + 1, sizeof(*scribe->modules));
	scribe->modules[scribe->nr_modules++] = (struct known_module){ file };
}

static void remember_site(struct scribe *scribe, size_t index,
			  const struct sink_site *site)
{
	if (index < scribe->nr_sites)
		scribe->renumbers = true;
	else
		scribe->nr_sites++;
	scribe->sites = xgrow(scribe->sites, &scribe->sites_capacity, index + 1,
			      sizeof(*scribe->sites));
	scribe->site_ids = xgrow(scribe->site_ids, &scribe->ids_capacity,
				 index + 1, sizeof(*scribe->site_ids));
	scribe->sites[index] = *site;
	scribe->site_ids[index] = MST_NO_ID;
}

static uint32_t file_id(struct scribe *scribe, struct symbol_file *file)
{
	uint32_t known = map_get(&scribe->module_ids, (uintptr_t)file);
	struct mst_module description;

	if (known)
		return known - 1;
	symbol_describe(file, &description);
	if (mst_writer_add_module(scribe->writer, &description))
		return MST_NO_ID;
	map_put(&scribe->module_ids, (uintptr_t)file,
		++scribe->modules_written);
	return scribe->modules_written - 1;
}

static uint32_t module_id(struct scribe *scribe, struct known_module *module)
{
	return file_id(scribe, module->file);
}

struct symbol_file *scribe_find_file(const struct scribe *scribe,
				     const char *path)
{
	for (size_t i = scribe->nr_modules; i--;)
		if (!strcmp(symbol_path(scribe->modules[i].file), path))
			return scribe->modules[i].file;
	return NULL;
}

static void name_site(struct scribe *scribe, struct symbol_file *file,
		      struct mst_site *site, struct mst_frame *frames,
		      uint32_t skipped)
{
	size_t count = symbol_resolve(file, site->offset, frames);

	skipped = skipped < count ? skipped : 0;
	site->module = file_id(scribe, file);
	site->function = frames[skipped].function;
	site->file = frames[skipped].file;
	site->line = frames[skipped].line;
	site->callers = frames + skipped + 1;
	site->nr_callers = count - skipped - 1;
}

uint32_t scribe_add_call(struct scribe *scribe, struct symbol_file *file,
			 uint64_t offset, uint64_t ip, uint32_t skipped)
{
	struct mst_site site = { MST_NO_ID, offset, .ip = ip };
	struct mst_frame frames[SYMBOL_MAX_FRAMES];

	if (file) {
		name_site(scribe, file, &site, frames, skipped);
		site.column = symbol_column(file, offset, skipped);
	}
	if (mst_writer_add_site(scribe->writer, &site))
		return MST_NO_ID;
	scribe->renumbers = true;
	return scribe->sites_written++;
}

static int write_site(struct scribe *scribe, uint32_t index)
{
	const struct sink_site *from = &scribe->sites[index];
	struct mst_frame frames[SYMBOL_MAX_FRAMES];
	struct mst_site site = {
		.module = MST_NO_ID,
		.offset = from->offset,
		.ip = from->ip,
		.size = from->size,
		.kind = from->kind,
		.static_class = from->static_class,
		.implied_loads = from->implied_loads,
	};
	int error;

	if (from->module < scribe->nr_modules) {
		struct known_module *module = &scribe->modules[from->module];

		name_site(scribe, module->file, &site, frames, 0);
		if (from->size)
			site.field = symbol_name_field(
				module->file, from->offset, from->kind);
	}
	error = mst_writer_add_site(scribe->writer, &site);
	if (error)
		return error;
	scribe->renumbers |= index != scribe->sites_written;
	scribe->site_ids[index] = scribe->sites_written++;
	return 0;
}

/* From the sink's ids to the file's. */
static int renumber(struct scribe *scribe, uint32_t *sites, size_t count)
{
	const uint32_t *ids = scribe->site_ids;
	size_t nr_sites = scribe->nr_sites;

	/* A source that adds sites as it uses them needs no new numbers. */
	if (!scribe->renumbers &&
	    sites_are_below(sites, count, scribe->sites_written))
		return 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t index = sites[i];
		int error;

		if (index >= nr_sites)
			return -EINVAL;
		if (ids[index] == MST_NO_ID &&
		    (error = write_site(scribe, index)))
			return error;
		sites[i] = ids[index];
	}
	return 0;
}

static int write_window(struct scribe *scribe, const struct mst_window *window)
{
	int error = renumber(scribe, (uint32_t *)window->site, window->count);

	if (!error)
		error = renumber(scribe, (uint32_t *)window->stack,
				 window->stack_depth);
	return error ? error : mst_writer_add_window(scribe->writer, window);
}

static bool goes_by_frame_pointer(struct symbol_file *file, uint64_t offset,
				  const struct mst_instruction *instruction)
{
	return instruction->address_uses[0] == 1 << DWARF_FRAME_POINTER &&
	       !instruction->address_uses[1] &&
	       symbol_frame_register(file, offset) == DWARF_FRAME_POINTER;
}

/*
 * Names the block's ends, and classes its locals as constant: only the unwind
 * table tells a frame pointer from any other use of that register.
 */
static void describe_block(struct scribe *scribe, struct symbol_file *file,
			   struct mst_code_block *block)
{
	struct mst_frame frames[SYMBOL_MAX_FRAMES];
	uint64_t offset = block->offset, last = offset;
	const uint32_t *site = block->sites;

	for (uint32_t i = 0; i < block->nr_instructions; i++) {
		const struct mst_instruction *instruction =
			&block->instructions[i];

		for (uint32_t n = instruction->nr_sites; n; n--, site++)
			if (*site < scribe->nr_sites &&
			    goes_by_frame_pointer(file, offset, instruction))
				scribe->sites[*site].static_class =
					MST_CLASS_CONSTANT;
		last = offset;
		offset += instruction->length;
	}
	symbol_resolve(file, block->offset, frames);
	block->first = frames[0];
	symbol_resolve(file, last, frames);
	block->last = frames[0];
}

/* Blocks are added only as paths need them, so they keep their ids. */
static int write_block(struct scribe *scribe, struct mst_code_block *block)
{
	uint32_t index = block->module;
	int error;

	block->module = MST_NO_ID;
	if (index < scribe->nr_modules) {
		block->module = module_id(scribe, &scribe->modules[index]);
		describe_block(scribe, scribe->modules[index].file, block);
	}
	error = renumber(scribe, (uint32_t *)block->sites, block->nr_sites);
	return error ? error : mst_writer_add_code_block(scribe->writer, block);
}

static int write_hashed(struct scribe *scribe, struct item *item)
{
	int error = renumber(scribe, (uint32_t *)item->window.site,
			     item->window.count);

	item->hashed.accesses = &item->window;
	return error ? error :
		       mst_writer_add_hashed(scribe->writer, &item->hashed);
}

static int renumber_pair(struct scribe *scribe, uint32_t *site,
			 uint32_t *caller)
{
	int error = renumber(scribe, site, *site != MST_NO_ID);

	return error ? error : renumber(scribe, caller, *caller != MST_NO_ID);
}

static int write_event(struct scribe *scribe, struct mst_event *event)
{
	int error = 0;

	if (event->type == MST_EVENT_ALLOCATION)
		error = renumber_pair(scribe, &event->allocation.site,
				      &event->allocation.caller);
	else if (event->type == MST_EVENT_ALLOCATION_TOTALS)
		error = renumber_pair(scribe, &event->allocation_totals.site,
				      &event->allocation_totals.caller);
	return error ? error : mst_writer_add_event(scribe->writer, event);
}

int scribe_write(struct scribe *scribe, struct item *item)
{
	switch (item->type) {
	case ITEM_MODULE:
		remember_module(scribe, item->module);
		return 0;
	case ITEM_SITE:
		remember_site(scribe, item->site_id, &item->site);
		return 0;
	case ITEM_CODE_BLOCK:
		return write_block(scribe, &item->block);
	case ITEM_HASHED:
		return write_hashed(scribe, item);
	case ITEM_WINDOW:
		return write_window(scribe, &item->window);
	case ITEM_STACK:
	case ITEM_HEAP:
		return 0;
	default:
		return write_event(scribe, &item->event);
	}
}

void scribe_free(struct scribe *scribe)
{
	for (size_t i = 0; i < scribe->nr_modules; i++)
		symbol_close(scribe->modules[i].file);
	map_clear(&scribe->module_ids);
	free(scribe->modules);
	free(scribe->sites);
	free(scribe->site_ids);
}
