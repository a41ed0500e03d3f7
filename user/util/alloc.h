/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation for msctl, which ends with a message when memory runs out. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

void out_of_memory(void) __attribute__((noreturn));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* For an array that is used at random, and so gains from huge pages. */
void *xcalloc_table(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size)
	__attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...)
	__attribute__((format(printf, 1, 2), returns_nonnull));
char *xvasprintf(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* Returns @array with room for @needed elements; new ones are not cleared. */
void *xgrow(void *array, size_t *capacity, size_t needed, size_t size);
/* The same, but new ones are zero. */
void *xextend(void *array, size_t *capacity, size_t needed, size_t size);

#endif
