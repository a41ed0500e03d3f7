// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/words.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define WHOLE_MAX 1e18

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns the length of the character at @text, or 0 if it is not valid. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = *text;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead >= 0xf8)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if (!continues_character(text[i]))
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff ||
	    (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Control characters, and the marks that break lines or turn text around. */
static bool steers(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c ||
	       code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *clean(const char *name, bool printable)
{
	char *copy = xcalloc(strlen(name) + 1, strlen(REPLACEMENT));
	char *end = copy;

	while (*name) {
		uint32_t code;
		size_t length = decode(name, &code);

		if (!length)
			end = stpcpy(end, REPLACEMENT);
		else if (printable && steers(code))
			*end++ = '?';
		else
			end = mempcpy(end, name, length);
		name += length ? length : 1;
	}
	return copy;
}

char *name_as_utf8(const char *name)
{
	return clean(name, false);
}

char *name_as_printable(const char *name)
{
	return clean(name, true);
}

size_t name_width(const char *utf8)
{
	size_t width = 0;

	for (; *utf8; utf8++)
		width += !continues_character(*utf8);
	return width;
}

/* The ":12" or ":12:5)" that ends a place; else the end of the name. */
static const char *find_line_number(const char *name)
{
	const char *end = name + strlen(name), *at = end;

	at -= at > name && at[-1] == ')';
	while (at > name && strchr(":0123456789", at[-1]))
		at--;
	at += strspn(at, "0123456789");
	return *at == ':' && at[1] >= '0' && at[1] <= '9' ? at : end;
}

void name_shorten(char *utf8, size_t width)
{
	const char *tail = find_line_number(utf8);

	if (name_width(utf8) <= width)
		return;
	if (2 * strlen(tail) + 3 > width)
		tail = "";
	for (size_t kept = 0; kept < width - 3 - strlen(tail); kept++)
		while (continues_character(*++utf8))
			;
	memmove(utf8 + 3, tail, strlen(tail) + 1);
	memset(utf8, '.', 3);
}

struct words words_format(const char *format, ...)
{
	struct words words;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(words.text, sizeof(words.text), format, arguments);
	va_end(arguments);
	return words;
}

struct words words_exact(double number)
{
	struct words words = words_format("%.15g", number);

	return strtod(words.text, NULL) == number ?
		       words :
		       words_format("%.17g", number);
}

struct words words_count(double count)
{
	struct words digits = words_format("%.0f", fabs(count)),
		     words = { "-" };
	size_t length = strlen(digits.text);
	char *end = words.text + (count < 0);

	if (!(fabs(count) < WHOLE_MAX))
		return words_format("%.3g", count);
	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits.text[i];
	}
	return words;
}

/* Three digits of the number in the largest of @units that it fills. */
static struct words scaled(double number, double step, const char *const *units)
{
	for (; number >= step && units[1]; units++)
		number /= step;
	return words_format(number < 999 ? "%.3g%s" : "%.0f%s", number, *units);
}

struct words words_rough(double count)
{
	static const char *const units[] = { " million", " billion",
					     " trillion", NULL };

	return count < 1e6 ? words_count(count) :
			     scaled(count / 1e6, 1000, units);
}

struct words words_bytes(double bytes)
{
	static const char *const units[] = { " B",   " KiB", " MiB", " GiB",
					     " TiB", " PiB", NULL };

	return scaled(bytes, 1024, units);
}

struct words words_percent(double share)
{
	if (share > 0 && share < 0.0005)
		return words_format("<0.1%%");
	return words_format("%.1f%%", 100 * share);
}

struct words words_ratio(double share)
{
	if (!(share > 0))
		return words_format("-");
	return words_format(share > 0.01 ? "1/%.3g" : "1/%.0f", 1 / share);
}

struct words words_seconds(double seconds)
{
	static const char *const units[] = { " ns", " us", " ms", " s", NULL };

	return scaled(seconds * 1e9, 1000, units);
}
