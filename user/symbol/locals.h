/* SPDX-License-Identifier: GPL-2.0 */
/* Where DWARF says that a function keeps structures, and pointers to them. */
#ifndef SYMBOL_LOCALS_H
#define SYMBOL_LOCALS_H

#include "symbol/types.h"

/* In place of DWARF's number for a register: the canonical frame address. */
#define REGISTER_CFA 0xff

enum local_form {
	LOCAL_POINTER, /* the sum points to the type, or to an array of it */
	LOCAL_OBJECT, /* the type lies at the sum */
	LOCAL_REFERENCE, /* a pointer to the type lies at the sum */
};

/* Speaks of the sum of a register and an offset, in a range of the code. */
struct local {
	uint64_t start;
	uint64_t end;
	enum local_form form;
	uint8_t reg;
	int64_t offset;
	const struct type *type;
};

/* With those of the calls that were inlined. The caller frees @locals. */
size_t locals_read(Dwarf_Die *function, struct types *types,
		   struct local **locals);

#endif
