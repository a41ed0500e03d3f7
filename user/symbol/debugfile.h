/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOL_DEBUGFILE_H
#define SYMBOL_DEBUGFILE_H

#include "symbol/binary.h"

bool binary_has_dwarf(const struct binary *binary);

/*
 * Looks for the separate debug file of @binary, which lies at @path: by build
 * id, by debug link, and last from a server if DEBUGINFOD_URLS names one.
 */
struct binary *debugfile_find(const struct binary *binary, const char *path);

#endif
