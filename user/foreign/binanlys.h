/* SPDX-License-Identifier: GPL-2.0 */
/* MemGaze's .binanlys file: what its instrumenter knew of each instruction. */
#ifndef FOREIGN_BINANLYS_H
#define FOREIGN_BINANLYS_H

#include "foreign/format.h"

struct binanlys_entry {
	uint64_t pc; /* in the instrumented program */
	enum mst_kind kind;
	enum mst_class static_class;
	int64_t offset; /* address = base + index * scale + offset */
	uint32_t scale;
	uint32_t implied_loads; /* untraced constant loads that it stands for */
	uint64_t original_pc; /* or 0 */
	const char *function; /* or NULL; lasts as long as the reader */
};

struct binanlys;

/*
 * Reads the file beside the trace, or the one that memgaze.config names. Returns
 * 0, with *@table NULL if there is neither, or what foreign_fail() did.
 */
int binanlys_load(struct foreign *in, struct binanlys **table);
/* NULL if @pc is not listed. Both calls take a NULL @table. */
const struct binanlys_entry *binanlys_find(const struct binanlys *table,
					   uint64_t pc);
void binanlys_free(struct binanlys *table);

#endif
