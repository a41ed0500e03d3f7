/* SPDX-License-Identifier: GPL-2.0 */
/* Variables at fixed addresses: their symbols, and their types from DWARF. */
#ifndef SYMBOL_VARIABLES_H
#define SYMBOL_VARIABLES_H

#include "symbol/functions.h"
#include "symbol/types.h"

struct variables;

/* @dwarf may be NULL. */
struct variables *variables_open(const struct functions *functions,
				 Dwarf *dwarf, struct types *types);
void variables_close(struct variables *variables);

/* As symbol_find_variable(). */
bool variables_find(struct variables *variables, uint64_t address,
		    struct mst_allocation *variable);
/* The type of the one at @address, or NULL, and where it starts. */
const struct type *variables_type(struct variables *variables, uint64_t address,
				  uint64_t *start);

#endif
