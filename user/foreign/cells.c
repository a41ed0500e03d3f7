// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "foreign/cells.h"

#define NUMBER_SIZE_MAX 64
#define GROUP_DIGITS 3
/* Up to here a double holds every whole number. */
#define WHOLE_MAX 0x1p53

static struct span unquote(struct span cell)
{
	cell = span_trim(cell);
	/* ="0x10" and '0x10 keep a spreadsheet from changing a cell. */
	if (span_skip(&cell, "\"") || span_skip(&cell, "=\""))
		cell.end -= span_size(cell) && cell.end[-1] == '"';
	span_skip(&cell, "'");
	return span_trim(cell);
}

bool cells_next(struct cells *cells, struct span *cell)
{
	struct span *rest = &cells->rest;
	bool is_quoted;
	const char *at;

	if (cells->has_ended)
		return false;
	while (rest->at < rest->end && *rest->at == ' ')
		rest->at++;
	is_quoted = cells->is_open || (span_size(*rest) && *rest->at == '"');
	for (at = rest->at; at < rest->end; at++) {
		if (*at == '"' && is_quoted)
			cells->is_open = !cells->is_open;
		else if (*at == cells->delimiter && !cells->is_open)
			break;
	}
	*cell = unquote((struct span){ rest->at, at });
	cells->has_ended = at == rest->end;
	rest->at = at + !cells->has_ended;
	return true;
}

/* Copies all but the spaces and apostrophes that group digits. */
static bool compact(struct span cell, char text[NUMBER_SIZE_MAX])
{
	static const char *const spaces[] = { " ",	  "'",
					      "\xc2\xa0", "\xe2\x80\xaf",
					      "\xa0",	  NULL };
	size_t size = 0;

	while (span_size(cell)) {
		const char *const *space = spaces;

		while (*space && !span_skip(&cell, *space))
			space++;
		if (*space)
			continue;
		if (size == NUMBER_SIZE_MAX - 1 || !*cell.at ||
		    !strchr("0123456789.,eE+-", *cell.at))
			return false;
		text[size++] = *cell.at++;
	}
	text[size] = '\0';
	return size;
}

static bool is_group(const char *separator)
{
	return strspn(separator + 1, "0123456789") == GROUP_DIGITS;
}

static char other_mark(char mark)
{
	return mark == '.' ? ',' : '.';
}

/* The decimal mark that @text can only be read with, or 0. */
static char mark_shown(const char *text)
{
	const char *first = strpbrk(text, ".,"), *last = first, *next;

	if (!first)
		return 0;
	while ((next = strpbrk(last + 1, ".,")))
		last = next;
	if (first != last)
		return (char)(*first == *last ? other_mark(*last) : *last);
	if (first == text || first - text > GROUP_DIGITS || *text == '0' ||
	    !is_group(first) || first[GROUP_DIGITS + 1])
		return *first;
	return 0;
}

static bool convert(char *text, char mark, double *number)
{
	char *to = text, *end;

	for (const char *at = text; *at; at++) {
		if (*at != other_mark(mark))
			*to++ = (char)(*at == mark ? '.' : *at);
		else if (!is_group(at))
			return false;
	}
	*to = '\0';
	*number = strtod(text, &end);
	return end > text && !*end && isfinite(*number) && *number >= 0;
}

enum number_verdict cell_real(struct span cell, char *mark, double *number)
{
	char text[NUMBER_SIZE_MAX], shown;

	if (!compact(cell, text))
		return NUMBER_BAD;
	shown = mark_shown(text);
	if (!shown && !*mark && strpbrk(text, ".,"))
		return NUMBER_AMBIGUOUS;
	if (!convert(text, (char)(shown ?: *mark ?: '.'), number))
		return NUMBER_BAD;
	if (!*mark)
		*mark = shown;
	return NUMBER_GOOD;
}

bool cell_whole(struct span cell, uint64_t *number)
{
	/* Where one mark leaves a doubt, it groups digits. */
	char mark = span_contains(cell, ",") ? '.' : ',';
	double real;

	if (span_decimal(cell, number))
		return true;
	if (cell_real(cell, &mark, &real) != NUMBER_GOOD || real > WHOLE_MAX ||
	    real != floor(real))
		return false;
	*number = (uint64_t)real;
	return true;
}
