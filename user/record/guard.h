/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the code of the functions that a request names, file by file. */
#ifndef RECORD_GUARD_H
#define RECORD_GUARD_H

#include "record/source.h"

struct guards {
	const struct source_request *request;
	bool *found; /* for each name in the request */
	bool has_searched;
};

/* In one file: sorted, and apart. Its holder frees @ranges. */
struct guarded_code {
	struct symbol_range *ranges;
	size_t count;
};

void guards_init(struct guards *guards, const struct source_request *request);
/* Warns of the names that no file had. */
void guards_finish(struct guards *guards, struct sink *sink);

struct guarded_code guards_search(struct guards *guards,
				  struct symbol_file *file);
bool guards_found_all(const struct guards *guards);

/* The range that holds a file offset, or NULL. */
const struct symbol_range *guarded_range_at(const struct guarded_code *code,
					    uint64_t offset);

#endif
