/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOL_INFLATE_H
#define SYMBOL_INFLATE_H

#include "symbol/binary.h"

struct inflated;

/*
 * libdw inflates every compressed debug section as it opens a file, with zlib,
 * and that is most of the cost of naming a few sites. This hides the sections
 * that names and lines do not need, and inflates the rest with libdeflate.
 * The result must outlive all use of the binary's debug sections.
 */
struct inflated *inflate_debug_sections(struct binary *binary);
void inflated_free(struct inflated *list);

#endif
