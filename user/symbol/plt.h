/* SPDX-License-Identifier: GPL-2.0 */
/* The stubs through which code calls into other modules. */
#ifndef SYMBOL_PLT_H
#define SYMBOL_PLT_H

#include "symbol/binary.h"

struct plt_stub {
	uint64_t start;
	uint64_t end;
	const char *callee; /* NULL if the stub's relocation names none */
	uint64_t resolver; /* then, the indirect function that it calls, or 0 */
};

/* Returns the number of stubs; the caller frees them. */
size_t plt_read(const struct binary *binary, struct plt_stub **stubs);

#endif
