/* SPDX-License-Identifier: GPL-2.0 */
/* Names and numbers, made fit to show. */
#ifndef UTIL_WORDS_H
#define UTIL_WORDS_H

#include <stddef.h>

/* Both return UTF-8 that the caller frees, with U+FFFD for a bad byte. */
char *name_as_utf8(const char *name);
/* Also puts '?' for what would steer a terminal or reorder its text. */
char *name_as_printable(const char *name);

/* In characters. */
size_t name_width(const char *utf8);
/* To @width, which is 3 or more, with "..." at its end or before its line number. */
void name_shorten(char *utf8, size_t width);

/* Returned by value, so that several can be arguments of one printf(). */
struct words {
	char text[64];
};

struct words words_format(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
struct words words_exact(double number); /* reads back as the same double */
struct words words_count(double count); /* 1,234,567 */
struct words words_rough(double count); /* 1.23 million */
struct words words_bytes(double bytes); /* 1.18 MiB */
struct words words_percent(double share); /* 12.3% */
struct words words_ratio(double share); /* 1/1000, as --ratio takes it */
struct words words_seconds(double seconds); /* 12.3 ms */

#endif
