/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of DWARF's entries share. */
#ifndef SYMBOL_DIE_H
#define SYMBOL_DIE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Of scopes. A damaged file must not use up the stack. */
#define MAX_NESTING 512

static inline bool die_number(Dwarf_Die *die, unsigned int name,
			      Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

#endif
