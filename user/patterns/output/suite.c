// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "patterns/output/names.h"
#include "replay/boundary.h"
#include "trace/bytes.h"
#include "util/alloc.h"
#include "util/digits.h"

#define EIGHT_DIGITS 100000000
#define TEXT_SIZE 65536

static uint32_t four_digits[10000]; /* their values, first in the lowest byte */

static void list_digits(void)
{
	for (uint32_t i = 0; i < ARRAY_SIZE(four_digits); i++)
		four_digits[i] = i / 1000 | i / 100 % 10 << 8 |
				 i / 10 % 10 << 16 | i % 10 << 24;
}

/* With no branch on the number of digits, which is random. */
static inline char *put_short(char *at, uint32_t number)
{
	uint64_t digits = four_digits[number / 10000] |
			  (uint64_t)four_digits[number % 10000] << 32;
	unsigned int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	store_le64((uint8_t *)at,
		   (digits | UINT64_C(0x3030303030303030)) >> 8 * zeros);
	return at + 8 - zeros;
}

void write_indices(FILE *out, const uint64_t *index, size_t count)
{
	char text[TEXT_SIZE + DIGITS_SIZE + 1], *at = text;

	if (!four_digits[1])
		list_digits();
	for (size_t i = 0; i < count; i++) {
		if (at >= text + TEXT_SIZE) {
			fwrite(text, 1, at - text, out);
			at = text;
		}
		at = index[i] < EIGHT_DIGITS ? put_short(at, index[i]) :
					       put_decimal(at, index[i]);
		*at++ = ',';
	}
	if (count)
		fwrite(text, 1, at - 1 - text, out);
}

static void write_list(FILE *out, const char *key, const uint64_t *index,
		       size_t count)
{
	fprintf(out, ",\n  \"%s\": [", key);
	write_indices(out, index, count);
	fputc(']', out);
}

static void write_lists(FILE *out, const struct pattern *pattern)
{
	const struct pattern_part *parts = pattern->parts;

	if (pattern->table) {
		write_list(out, "pattern", pattern->table,
			   pattern->table_length);
		write_list(out,
			   pattern->kernel == PATTERN_MULTIGATHER ?
				   "pattern-gather" :
				   "pattern-scatter",
			   parts[1].index, pattern->length);
	} else if (pattern->kernel == PATTERN_GS) {
		write_list(out, "pattern-gather", parts[1].index,
			   pattern->length);
		write_list(out, "pattern-scatter", parts[0].index,
			   pattern->length);
	} else {
		write_list(out, "pattern", parts[0].index, pattern->length);
	}
}

static void add_number(json_t *entry, const char *key, uint64_t number)
{
	json_object_set_new(entry, key, json_integer((json_int_t)number));
}

/* All but the lists, which are too long to be built as values. */
static json_t *describe_entry(const struct patterns *found, size_t number,
			      const struct pattern_style *style)
{
	const struct pattern *pattern = &found->all[number];
	const struct pattern_part *parts = pattern->parts;
	uint64_t span = MAX(parts[0].span, parts[1].span);
	char *name = pattern_name(found, number, style);
	json_t *entry = json_pack("{ss ss}", "name", name, "kernel",
				  kernel_name(pattern->kernel));

	free(name);
	add_number(entry, "element-size", 1U << parts->candidate->shift);
	if (pattern->kernel == PATTERN_GS) {
		add_number(entry, "delta-gather", parts[1].delta);
		add_number(entry, "delta-scatter", parts[0].delta);
	} else {
		add_number(entry, "delta", parts[0].delta);
	}
	add_number(entry, "count", pattern->count);
	if (span > default_boundary(found->count))
		add_number(entry, "boundary", span);
	if (style->notice)
		json_object_set_new(entry, "notice",
				    json_string(style->notice));
	for (size_t i = 0; i < pattern->nr_parts && !style->is_anonymous; i++)
		json_object_set_new(
			entry, i ? "feeder" : "origin",
			candidate_origin(parts[i].candidate, style));
	return entry;
}

void write_suite(FILE *out, const struct patterns *found,
		 const struct pattern_style *style)
{
	fputc('[', out);
	for (size_t i = 0; i < found->count; i++) {
		json_t *entry = describe_entry(found, i, style);

		fputs(i ? ",\n {" : "\n {", out);
		json_dumpf(entry, out, JSON_EMBED | JSON_ENSURE_ASCII);
		json_decref(entry);
		write_lists(out, &found->all[i]);
		fputc('}', out);
	}
	fputs("\n]\n", out);
}
