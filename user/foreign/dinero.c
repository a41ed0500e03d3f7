// SPDX-License-Identifier: GPL-2.0
/* Dinero's "label address", and Dinero IV's "letter address size". */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "foreign/text.h"
#include "util/alloc.h"

/* After these come flushes: copy-back and invalidate. */
static const unsigned int actions[] = {
	DOES_LOAD, DOES_STORE, DOES_FETCH, DOES_UNKNOWN, 0, 0,
};

struct dinero {
	struct text text;
	bool has_usual_record; /* after which a capital starts other text */
	unsigned int capitals_do; /* enum action */
};

static enum verdict parse_record(struct span line, struct row *row)
{
	static const char labels[] = "012345", letters[] = "rwimcv";
	struct span fields[3];
	size_t count = span_split(line, fields, 3);
	const char *label, *letter;
	bool has_address;
	uint64_t number;

	if (span_size(fields[0]) != 1)
		return LINE_OTHER;
	label = memchr(labels, *fields[0].at, ARRAY_SIZE(actions));
	letter = memchr(letters, tolower((uint8_t)*fields[0].at),
			ARRAY_SIZE(actions));
	has_address = span_hex(fields[1], &row->addr);
	row->ip = row->addr;
	/* "1 added to the list" is the program's own. */
	if (label && has_address && (count == 2 || span_has_digit(fields[1]))) {
		row->does = actions[label - labels];
		return LINE_RECORD;
	}
	if (letter && has_address && span_hex(fields[2], &number) &&
	    number <= ACCESS_SIZE_MAX) {
		row->does = actions[letter - letters];
		row->size = number;
		return LINE_RECORD;
	}
	if (count == 1)
		return label || letter ? LINE_STUMP : LINE_OTHER;
	if (count > (letter ? 3 : 2) || !span_has_digit(fields[1]))
		return LINE_OTHER;
	return letter || span_decimal(fields[0], &number) ? LINE_WRONG :
							    LINE_OTHER;
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct dinero *dinero = (struct dinero *)text;
	enum verdict verdict = parse_record(line, row);

	if (!span_size(line) || !isupper((uint8_t)*line.at)) {
		dinero->has_usual_record |= verdict == LINE_RECORD;
		return verdict;
	}
	if (dinero->has_usual_record ||
	    (!dinero->capitals_do && verdict != LINE_RECORD))
		return LINE_OTHER;
	dinero->capitals_do |= row->does;
	return verdict;
}

static const struct syntax syntax = {
	.state_size = sizeof(struct dinero),
	.form = "a Dinero record, such as '0 10019d94' or 'r 10019d94 4'",
	.parse = parse,
};

static bool recognise(const uint8_t *head, size_t size)
{
	struct dinero *survey =
		(struct dinero *)text_survey(&syntax, head, size);
	/* Capitals for accesses alone are a list, and for fetches Lackey's. */
	bool is_dinero = survey->has_usual_record ||
			 (survey->capitals_do & DOES_FETCH &&
			  survey->capitals_do & (DOES_LOAD | DOES_STORE));

	free(survey);
	return is_dinero && text_recognise(&syntax, head, size);
}

static int open_dinero(struct foreign *in)
{
	return text_open(in, &syntax);
}

const struct foreign_format dinero_format = {
	.name = "dinero",
	.description = "Dinero's .din, traditional or extended",
	.is_vague = true,
	.recognise = recognise,
	.open = open_dinero,
	.read = text_read,
	.close = text_close,
};
