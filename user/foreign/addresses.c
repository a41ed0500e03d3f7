// SPDX-License-Identifier: GPL-2.0
/* An address a line, perhaps with R or W on either side, and then a size. */
#include <ctype.h>
#include <stdlib.h>

#include "foreign/radix.h"

/* A larger number after an address is rather another address. */
#define LIKELY_SIZE_MAX 4096

struct addresses {
	struct text text;
	struct radix radix;
};

static bool has_hex_prefix(struct span field)
{
	return span_skip(&field, "0x");
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct radix *radix = &((struct addresses *)text)->radix;
	struct span fields[3], address, size;
	size_t count = span_split(line, fields, 3);
	unsigned int before = text_action(fields[0]);
	unsigned int after = before ? 0 : text_action(fields[1]);
	bool has_kind = before || after;

	address = fields[before != 0];
	size = fields[1 + has_kind];
	if (count <= 2U + has_kind &&
	    (!span_size(size) ||
	     (text_size(size, &row->size) && row->size <= LIKELY_SIZE_MAX)) &&
	    radix_parse(radix, text, address, &row->addr)) {
		row->does = has_kind ? before | after : DOES_LOAD;
		if (has_kind && text->in)
			text->in->info.capabilities |= MST_CAN_STORES;
		return LINE_RECORD;
	}
	if (*text->complaint || has_hex_prefix(address) ||
	    (count == 1U + has_kind && span_size(address) &&
	     isdigit((uint8_t)*address.at) && !span_contains(address, ":") &&
	     !span_contains(address, "%") && !span_contains(address, "-")))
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
