/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOL_UNWIND_H
#define SYMBOL_UNWIND_H

#include "symbol/binary.h"
#include "symbol/spans.h"

/* The extent of each function in .eh_frame, which stripping leaves. */
void unwind_read(const struct binary *binary, struct spans *functions);

#endif
