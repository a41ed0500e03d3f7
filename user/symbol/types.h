/* SPDX-License-Identifier: GPL-2.0 */
/* DWARF's types as trees of fields. */
#ifndef SYMBOL_TYPES_H
#define SYMBOL_TYPES_H

#include <elfutils/libdw.h>

#include <memsamp/model.h>

#include "util/map.h"

struct type {
	struct mst_field *fields;
	Dwarf_Die *targets; /* of the fields that are pointers; else all zero */
	uint32_t nr_fields;
	bool is_open; /* it ends in an array that may run past its size */
	char *name;
};

/* All zero is empty. */
struct types {
	struct map by_die;
};

/* These give NULL for a type that holds neither members nor pointers. */

/* The type of a variable, or the one that a function returns. */
const struct type *types_of(struct types *types, Dwarf_Die *die);
/* What field number @index of @type points to. */
const struct type *types_target(struct types *types, const struct type *type,
				uint32_t index);
/* What @type points to, if it is itself a pointer. @type may be NULL. */
const struct type *types_pointee(struct types *types, const struct type *type);
void types_free(struct types *types);

#endif
