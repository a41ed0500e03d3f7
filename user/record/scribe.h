/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts queued items into a trace. A site is named and written when something
 * first refers to it: most translated code is never sampled, and a module
 * without a sample is never read.
 */
#ifndef RECORD_SCRIBE_H
#define RECORD_SCRIBE_H

#include "record/queue.h"
#include "trace/writer.h"
#include "util/map.h"

/* All zero but for the writer is a new one. */
struct scribe {
	struct mst_writer *writer;
	struct known_module *modules;
	struct sink_site *sites;
	uint32_t *site_ids; /* in the file, or MST_NO_ID */
	size_t nr_modules, modules_capacity;
	size_t nr_sites, sites_capacity, ids_capacity;
	struct map module_ids; /* in the file, plus 1, by symbol_file */
	uint32_t modules_written;
	uint32_t sites_written;
	bool renumbers; /* some site has another id in the file */
};

/* May change @item. Returns as the writer does. */
int scribe_write(struct scribe *scribe, struct item *item);
/* The newest module of that path, or NULL. */
struct symbol_file *scribe_find_file(const struct scribe *scribe,
				     const char *path);
/*
 * Writes the site of a call, without its innermost @skipped inlined frames.
 * @file may be NULL, or none of the sink's. Returns the id in the file.
 */
uint32_t scribe_add_call(struct scribe *scribe, struct symbol_file *file,
			 uint64_t offset, uint64_t ip, uint32_t skipped);
/* Leaves the writer alone. */
void scribe_free(struct scribe *scribe);

#endif
