/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines as binutils words them, which GS Patterns copies and filters by. */
#ifndef MSCTL_ADDR2LINE_H
#define MSCTL_ADDR2LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The caller frees each of @lines. On failure this has said why. */
bool run_addr2line(const char *binary, const uint64_t *addresses, size_t count,
		   char **lines);

#endif
