/* SPDX-License-Identifier: GPL-2.0 */
/* Between the linker's names for functions and their authors'. */
#ifndef SYMBOL_NAMES_H
#define SYMBOL_NAMES_H

#include <stdbool.h>

/*
 * Demangled, with no parameters and no mark of a clone, so that all the code of
 * one function has one name. The caller frees it.
 */
char *name_readable(const char *symbol);

/* Cuts off the underscore that a Fortran compiler appended to @readable. */
void name_trim_fortran(char *readable);

/* A part that the compiler split off, and that is entered by a jump. */
bool name_is_cold(const char *symbol);

/* A name that a user gave. */
struct name_query {
	const char *given;
	char *text; /* without spaces */
	char *stem; /* a word that every match holds, in some letter case */
};

void name_query_init(struct name_query *query, const char *name);
void name_query_free(struct name_query *query);
bool name_matches(const struct name_query *query, const char *symbol);

#endif
