/* SPDX-License-Identifier: GPL-2.0 */
/* Sizes on the command lines of the commands that read a trace. */
#ifndef MSCTL_SIZES_H
#define MSCTL_SIZES_H

#include <stdint.h>

#define DEFAULT_BLOCK_SHIFT 6

/* A whole number above 0, where k, M and G are powers of 1024. Else 0. */
uint64_t parse_size(const char *text);
/* The value of --block. Returns 0, or what usage_error() did. */
int take_block_option(const char *command, const char *text,
		      unsigned int *shift);

#endif
