// SPDX-License-Identifier: GPL-2.0
/* Pin's example tool: "ip: R address", in one version with a size and a value. */
#include "foreign/text.h"

/* Shorter words before a colon, such as "add:", are the program's own. */
#define IP_DIGITS_MIN 6

struct pinatrace {
	struct text text;
	bool has_ended;
};

/* printf("%p") writes a null pointer as a word. */
static bool parse_pointer(struct span field, uint64_t *pointer)
{
	*pointer = 0;
	return span_is(field, "(nil)") || span_hex(field, pointer);
}

static enum verdict parse(struct text *text, struct span line, struct row *row)
{
	struct pinatrace *pinatrace = (struct pinatrace *)text;
	struct span fields[4], ip;
	size_t count = span_split(line, fields, 4);
	bool has_colon = count && fields[0].end[-1] == ':';

	if (span_is(fields[0], "#eof")) {
		pinatrace->has_ended = true;
		return LINE_IGNORED;
	}
	ip = (struct span){ fields[0].at, fields[0].end - has_colon };
	if (!parse_pointer(ip, &row->ip))
		return LINE_OTHER;
	row->does = text_action(fields[1]);
	/* With no colon, "1000 R 8" would be an address and a size. */
	if (row->does && parse_pointer(fields[2], &row->addr) &&
	    (has_colon || span_size(fields[2]) >= IP_DIGITS_MIN)) {
		if (!text_size(fields[3], &row->size))
			row->size = 0;
		row->does |= DOES_FETCH;
		pinatrace->has_ended = false;
		return LINE_RECORD;
	}
	if (row->does || (has_colon && span_size(ip) >= IP_DIGITS_MIN &&
			  span_size(fields[1]) <= 1))
		return LINE_WRONG;
	return count == 1 ? LINE_STUMP : LINE_OTHER;
}

static void finish(struct text *text)
{
	if (!((struct pinatrace *)text)->has_ended)
		foreign_cut(
			text->in,
			"cut short, as it does not end in '#eof', so the end of the run is missing; copy or trace it again");
}

static const struct syntax syntax = {
	.state_size = sizeof(struct pinatrace),
	.form = "a pinatrace record, such as '0x401136: W 0x7fffc7177908'",
	.is_distinctive = true,
	.parse = parse,
	.finish = finish,
};

static bool recognise(const uint8_t *head, size_t size)
{
	return text_recognise(&syntax, head, size);
}

static int open_pinatrace(struct foreign *in)
{
	return text_open(in, &syntax);
}

const struct foreign_format pinatrace_format = {
	.name = "pinatrace",
	.description = "Pin's example tool",
	.recognise = recognise,
	.open = open_pinatrace,
	.read = text_read,
	.close = text_close,
};
