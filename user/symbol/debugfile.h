/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SYMBOL_DEBUGFILE_H
#define SYMBOL_DEBUGFILE_H

#include "symbol/image.h"

bool image_has_dwarf(const struct image *image);

/*
 * Looks for the separate debug file of @image, which lies at @path: by build
 * id, by debug link, and last from a server if DEBUGINFOD_URLS names one.
 */
struct image *debugfile_find(const struct image *image, const char *path);

#endif
