// SPDX-License-Identifier: GPL-2.0
/* Stands for a library such as jemalloc. */
#include <stddef.h>

void *__libc_malloc(size_t bytes); /* NOLINT: the C library's name */

void *malloc(size_t bytes)
{
	return __libc_malloc(bytes);
}
