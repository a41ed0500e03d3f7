// SPDX-License-Identifier: GPL-2.0
#include "foreign/radix.h"

static void observe(struct radix *radix, struct span field)
{
	struct span digits = field;
	uint64_t number;

	radix->prefixed_lead += span_skip(&digits, "0x") ? 1 : -1;
	/* Nobody pads decimal addresses with zeros. */
	if (!span_decimal(field, &number) ||
	    (*field.at == '0' && span_size(field) > 1)) {
		radix->is_hex |= span_has_digit(field) || span_size(field) >= 8;
		return;
	}
	for (size_t i = 0; i < radix->nr_different; i++)
		if (radix->different[i] == number)
			return;
	if (radix->nr_different < RADIX_PROOF)
		radix->different[radix->nr_different++] = number;
}

bool radix_parse(struct radix *radix, struct text *text, struct span field,
		 uint64_t *address)
{
	struct span digits = field;

	if (!span_hex(field, address) && !span_decimal(field, address))
		return false;
	if (!text->in) {
		observe(radix, field);
		return true;
	}
	if (radix->is_hex || span_skip(&digits, "0x") || *address < 10)
		return span_hex(field, address);
	if (radix->nr_different < RADIX_PROOF) {
		text_complain(
			text,
			"'%s' may be hexadecimal or decimal; write 0x before it, or say which with 'msctl import --radix 16' or '--radix 10'",
			span_excerpt(field).text);
		return false;
	}
	if (span_decimal(field, address))
		return true;
	text_complain(
		text,
		"'%s' is hexadecimal, but the addresses before it looked decimal; use 'msctl import --radix 16'",
		span_excerpt(field).text);
	return false;
}

void radix_settle(struct radix *radix, const struct radix *surveyed,
		  struct foreign *in, const char *what)
{
	*radix = *surveyed;
	if (in->radix) {
		radix->is_hex = in->radix == 16;
		radix->nr_different = RADIX_PROOF;
	} else if (!radix->is_hex && radix->nr_different == RADIX_PROOF) {
		foreign_warn(
			in,
			"reading the %s as decimal, as none has 0x or a letter; if they are not, use 'msctl import --radix 16'",
			what);
	}
}
