// SPDX-License-Identifier: GPL-2.0
/* An address a line, perhaps with R or W on either side, and then a size. */
#include <ctype.h>
#include <stdlib.h>

#include "foreign/radix.h"

/* A larger number after an address is rather another address. */
#define LIKELY_SIZE_MAX 4096
#define LIKELY_DIGITS 6

struct addresses {
	struct text text;
	struct radix radix;
};

static bool has_hex_prefix(struct span field)
{
	return span_skip(&field, "0x");
}

/* Among addresses with "0x", a "42" is the program's own. */
static bool is_stray(const struct text *text, const struct radix *radix,
		     struct span field)
{
	return text->in && radix->prefixed_lead > 0 && !has_hex_prefix(field) &&
	       span_size(field) < LIKELY_DIGITS;
}

/* Not "3.14" or "12:30:45", but a long word that starts like a number. */
static bool is_broken_address(struct span field)
{
	const char *at = field.at;

	while (at < field.end && isalnum((uint8_t)*at))
		at++;
	return span_contains(field, "E+") ||
	       (at == field.end && span_size(field) >= LIKELY_DIGITS &&
		isdigit((uint8_t)*field.at));
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct radix *radix = &((struct addresses *)text)->radix;
	struct span fields[3], address, size;
	size_t count = span_split(line, fields, 3);
	unsigned int before = text_action(fields[0]);
	unsigned int kind = before ? before : text_action(fields[1]);
	size_t nr_needed = kind ? 2 : 1;

	address = fields[before != 0];
	size = fields[nr_needed];
	if (!kind && is_stray(text, radix, address))
		return span_is(line, "0") ? LINE_STUMP : LINE_OTHER;
	if (count <= nr_needed + 1 &&
	    (!span_size(size) ||
	     (text_size(size, &row->size) && row->size <= LIKELY_SIZE_MAX)) &&
	    radix_parse(radix, text, address, &row->addr)) {
		row->does = kind ? kind : DOES_LOAD;
		if (kind && text->in)
			text->in->info.capabilities |= MST_CAN_STORES;
		return LINE_RECORD;
	}
	if (*text->complaint || has_hex_prefix(address) ||
	    (count == nr_needed && is_broken_address(address)))
		return LINE_WRONG;
	return count == 1 && before ? LINE_STUMP : LINE_OTHER;
}

static const struct syntax syntax = {
	.state_size = sizeof(struct addresses),
	.form = "one address, such as '0x7fffc7177908' or 'W 0x7fffc7177908 8'",
	.parse = parse,
};

static bool recognise(const uint8_t *head, size_t size)
{
	return text_recognise(&syntax, head, size);
}

static int open_addresses(struct foreign *in)
{
	size_t size = stream_peek(in->stream, FOREIGN_HEAD_SIZE);
	struct addresses *survey =
		(struct addresses *)text_survey(&syntax, in->stream->at, size);
	int error = text_open(in, &syntax);
	struct addresses *addresses = in->state;

	in->info.capabilities &= ~MST_CAN_STORES;
	radix_settle(&addresses->radix, &survey->radix, in, "addresses");
	free(survey);
	return error;
}

const struct foreign_format addresses_format = {
	.name = "addresses",
	.description = "one address a line, with or without R or W",
	.is_vague = true,
	.recognise = recognise,
	.open = open_addresses,
	.read = text_read,
	.close = text_close,
};
