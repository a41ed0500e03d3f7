/* SPDX-License-Identifier: GPL-2.0 */
/* A file's functions as far as its ELF tables tell, without DWARF. */
#ifndef SYMBOL_FUNCTIONS_H
#define SYMBOL_FUNCTIONS_H

#include "symbol/binary.h"
#include "symbol/names.h"

struct functions;

struct function {
	uint64_t start;
	uint64_t end;
	const char *symbol; /* NULL for a stub, or if it was stripped */
	const char *name;
};

/* A variable's symbol, or with none the gap between two. */
struct datum {
	uint64_t start;
	uint64_t end;
	const char *symbol;
};

/* Told of one range of link-time addresses. */
typedef void code_found(void *context, uint64_t start, uint64_t end,
			bool is_entry);

/* @debug may be NULL. Functions without a symbol are named after @module. */
struct functions *functions_open(const struct binary *binary,
				 const struct binary *debug,
				 const char *module);
void functions_close(struct functions *functions);

/* Leaves the name out. */
bool functions_locate(struct functions *functions, uint64_t address,
		      struct function *function);
/* With @fortran, the name loses the underscore that the compiler added. */
bool functions_at(struct functions *functions, uint64_t address, bool fortran,
		  struct function *function);
/* The symbol table that has the functions has the variables too. */
bool functions_datum(const struct functions *functions, uint64_t address,
		     struct datum *datum);
void functions_search(struct functions *functions,
		      const struct name_query *query, code_found *found,
		      void *context);

#endif
