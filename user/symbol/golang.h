/* SPDX-License-Identifier: GPL-2.0 */
/* A stripped Go program has no unwind table, but its runtime has one of its own. */
#ifndef SYMBOL_GOLANG_H
#define SYMBOL_GOLANG_H

#include "symbol/binary.h"
#include "symbol/spans.h"

/*
 * Adds the functions of Go 1.18 and later, and sorts them. An item is the place
 * of a name in the text that is returned, which lasts as long as @binary.
 */
const char *golang_read(const struct binary *binary, struct spans *functions);

#endif
