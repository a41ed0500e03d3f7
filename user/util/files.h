/* SPDX-License-Identifier: GPL-2.0 */
/* Small files, as those of /proc and /sys are. */
#ifndef UTIL_FILES_H
#define UTIL_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Without its newline. False, and empty, if it cannot be read. */
bool read_first_line(const char *path, char *text, size_t size);

#endif
