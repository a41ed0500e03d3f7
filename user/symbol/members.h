/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The members of structures that instructions access. Types start at DWARF's
 * variables, and are followed through the registers of one function.
 */
#ifndef SYMBOL_MEMBERS_H
#define SYMBOL_MEMBERS_H

#include "symbol/debuginfo.h"
#include "symbol/variables.h"

/* All zero but for the first four is a new one. */
struct members {
	const struct binary *binary;
	struct debuginfo *debuginfo;
	struct variables *variables;
	struct types *types;

	struct map followed; /* functions, by their DIE */
	struct map names; /* by member_key() */
};

static inline uint64_t member_key(uint64_t address, enum mst_kind kind)
{
	return address << 1 | kind;
}

/* Adds the names for one function. */
void x86_members_follow(struct members *members, Dwarf_Die *function);

#endif
