/* SPDX-License-Identifier: GPL-2.0 */
/* Puts ranges of code in order. */
#ifndef SYMBOL_RANGES_H
#define SYMBOL_RANGES_H

#include "symbol/symbol.h"

/* By their start, and an entry before other ranges that start there. */
void symbol_sort_ranges(struct symbol_range *ranges, size_t count);

#endif
