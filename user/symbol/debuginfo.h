/* SPDX-License-Identifier: GPL-2.0 */
/* Lines and inlined calls from DWARF. A unit is read when it is first needed. */
#ifndef SYMBOL_DEBUGINFO_H
#define SYMBOL_DEBUGINFO_H

#include <elfutils/libdw.h>

#include "symbol/functions.h"
#include "symbol/symbol.h"

struct debuginfo;

/* NULL if @binary has no DWARF that can be read. */
struct debuginfo *debuginfo_open(struct binary *binary);
void debuginfo_close(struct debuginfo *info);

/* As symbol_resolve(), for a link-time address; 0 frames if it is unknown. */
size_t debuginfo_resolve(struct debuginfo *info, uint64_t address,
			 struct mst_frame frames[SYMBOL_MAX_FRAMES],
			 bool *fortran);
uint32_t debuginfo_column(struct debuginfo *info, uint64_t address,
			  size_t frame);

Dwarf *debuginfo_dwarf(const struct debuginfo *info);
/* The function, not an inlined one, that holds @address; or NULL. */
Dwarf_Die *debuginfo_function(struct debuginfo *info, uint64_t address);

/* Finds functions and inlined copies; only the former are called entries. */
void debuginfo_search(struct debuginfo *info, const struct name_query *query,
		      code_found *found, void *context);

#endif
