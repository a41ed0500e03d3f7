// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/cpu.h"

void out_of_memory(void)
{
	fputs("msctl: out of memory\n", stderr);
	_Exit(1);
}

static void *or_exit(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(count ? count : 1, size));
}

void *xcalloc_table(size_t count, size_t size)
{
	char *table = xcalloc(count, size);
	size_t skipped = -(uintptr_t)table % HUGE_PAGE;

	if (count * size >= skipped + HUGE_PAGE)
		madvise(table + skipped, (count * size - skipped) & -HUGE_PAGE,
			MADV_HUGEPAGE);
	return table;
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return or_exit(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void *xgrow(void *array, size_t *capacity, size_t needed, size_t size)
{
	if (needed <= *capacity)
		return array;
	*capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
	return xreallocarray(array, *capacity, size);
}

void *xextend(void *array, size_t *capacity, size_t needed, size_t size)
{
	size_t before = *capacity;

	if (needed <= before)
		return array;
	array = xgrow(array, capacity, needed, size);
	memset((char *)array + before * size, 0, (*capacity - before) * size);
	return array;
}
