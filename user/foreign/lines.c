// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <endian.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "foreign/lines.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DOS_END_OF_FILE 0x1a
/* A no-break space is both in UTF-8, and the second in Latin-1. */
#define NO_BREAK_LEAD 0xc2
#define NO_BREAK_SPACE 0xa0
#define PROBE_SIZE 65536

void lines_begin(struct lines *lines, struct stream *stream)
{
	size_t size = stream_peek(stream, PROBE_SIZE);
	bool is_old_mac = !memchr(stream->at, '\n', size) &&
			  memchr(stream->at, '\r', size);

	*lines = (struct lines){ .stream = stream,
				 .terminator = is_old_mac ? '\r' : '\n' };
}

/* NULL at the end, or if the line is too long. */
static const uint8_t *find_terminator(struct lines *lines)
{
	struct stream *stream = lines->stream;
	size_t searched = 0, ready;

	while (searched < LINE_SIZE_MAX &&
	       (ready = stream_peek(stream, searched + 1)) > searched) {
		const uint8_t *found =
			memchr(stream->at + searched, lines->terminator,
			       ready - searched);

		if (found)
			return found;
		searched = ready;
	}
	return NULL;
}

static bool take_line(struct lines *lines, struct span *line)
{
	struct stream *stream = lines->stream;
	const uint8_t *end = find_terminator(lines);

	*line = (struct span){ (const char *)stream->at,
			       (const char *)(end ? end : stream->end) };
	if (!end && !span_size(*line))
		return false;
	lines->overlong = !end && span_size(*line) >= LINE_SIZE_MAX;
	lines->unfinished = !end && !lines->overlong;
	stream->at = end ? end + 1 : stream->end;
	return true;
}

bool lines_next(struct lines *lines, struct span *line)
{
	while (lines->overlong)
		if (!take_line(lines, line))
			return false;
	if (!take_line(lines, line))
		return false;
	lines->number++;
	span_skip(line, BYTE_ORDER_MARK);
	return true;
}

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r') ||
	       byte == NO_BREAK_LEAD || byte == NO_BREAK_SPACE ||
	       byte == DOS_END_OF_FILE;
}

struct span span_trim(struct span span)
{
	while (span.at < span.end && is_blank(*span.at))
		span.at++;
	while (span.at < span.end && is_blank(span.end[-1]))
		span.end--;
	return span;
}

bool span_skip(struct span *span, const char *prefix)
{
	const char *at = span->at;

	for (; *prefix; prefix++, at++)
		if (at == span->end ||
		    tolower((uint8_t)*at) != tolower((uint8_t)*prefix))
			return false;
	span->at = at;
	return true;
}

bool span_is(struct span span, const char *word)
{
	return span_skip(&span, word) && !span_size(span);
}

bool span_contains(struct span span, const char *text)
{
	return memmem(span.at, span_size(span), text, strlen(text));
}

bool span_has_digit(struct span span)
{
	while (span.at < span.end && !isdigit((uint8_t)*span.at))
		span.at++;
	return span.at < span.end;
}

static bool separates(uint8_t byte)
{
	return is_blank(byte) || byte == ',' || byte == ';' || byte == '"';
}

/* Passes over eight bytes at a time while all are digits, letters or points. */
static const char *skip_plain(const char *at, const char *end)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);

	for (uint64_t bytes, odd; end - at >= (ptrdiff_t)sizeof(bytes);
	     at += sizeof(bytes)) {
		memcpy(&bytes, at, sizeof(bytes));
		bytes = le64toh(bytes);
		/* Bytes up to ',', those that are ';' and those beyond ASCII. */
		odd = (bytes - '-' * ones) | ((bytes ^ ';' * ones) - ones) |
		      bytes;
		odd &= 0x80 * ones;
		if (odd)
			return at + __builtin_ctzll(odd) / CHAR_BIT;
	}
	return at;
}

size_t span_split(struct span line, struct span *fields, size_t most)
{
	size_t count = 0;

	for (const char *at = line.at; at < line.end;) {
		const char *start = at;

		at = skip_plain(at, line.end);
		while (at < line.end && !separates(*at))
			at++;
		if (at == start)
			at++;
		else if (count++ < most)
			fields[count - 1] = (struct span){ start, at };
	}
	for (size_t i = count; i < most; i++)
		fields[i] = (struct span){ line.end, line.end };
	return count;
}

static inline bool parse_digits(struct span span, unsigned int base,
				uint64_t *number)
{
	uint64_t value = 0;

	for (const char *at = span.at; at < span.end; at++) {
		unsigned int digit = hex_digit(*at);

		if (digit >= base ||
		    __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*number = value;
	return span.at < span.end;
}

bool span_hex(struct span span, uint64_t *number)
{
	if (span_size(span) > 1 && span.at[0] == '0' &&
	    (span.at[1] | 0x20) == 'x')
		span.at += 2;
	return parse_digits(span, 16, number);
}

bool span_decimal(struct span span, uint64_t *number)
{
	return parse_digits(span, 10, number);
}

bool span_decimal32(struct span span, uint32_t *number)
{
	uint64_t wide;

	if (!span_decimal(span, &wide) || wide > UINT32_MAX)
		return false;
	*number = wide;
	return true;
}

struct excerpt span_excerpt(struct span span)
{
	struct excerpt excerpt = { "" };
	size_t size =
		MIN(span_size(span), sizeof(excerpt.text) - sizeof("..."));

	for (size_t i = 0; i < size; i++) {
		uint8_t byte = span.at[i];

		excerpt.text[i] = isprint(byte) ? byte :
				  byte == '\t'	? ' ' :
						  '?';
	}
	if (size < span_size(span))
		memcpy(excerpt.text + size, "...", sizeof("..."));
	return excerpt;
}
