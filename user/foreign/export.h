/* SPDX-License-Identifier: GPL-2.0 */
/* Writes windows in the formats that cache simulators read. */
#ifndef FOREIGN_EXPORT_H
#define FOREIGN_EXPORT_H

#include <stdio.h>

#include <memsamp/trace.h>

#include "util/map.h"

/* The caller sets the first four, and the rest to zero. */
struct export
{
	const struct export_format *format;
	FILE *out; /* write errors are left in it, for ferror() */
	const struct mst_reader *trace;
	unsigned int block_shift;

	uint64_t nr_accesses;
	bool has_gaps; /* the windows are not all of the run */

	/* For the format. */
	uint64_t ip;
	struct map threads;
};

struct export_format {
	const char *name;
	const char *description;
	bool is_text;
	bool marks_gaps;
	void (*access)(struct export *export, const struct mst_site *site,
		       uint64_t address, uint32_t size);
	/* Optional: before a window's accesses, and after the last. */
	void (*window)(struct export *export, const struct mst_window *window);
	void (*finish)(struct export *export);
};

extern const struct export_format drmemtrace_export;

/* Ending in NULL. */
extern const struct export_format *const export_formats[];

void export_window(struct export *export, const struct mst_window *window);
void export_finish(struct export *export);

#endif
