// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "replay/pattern.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/words.h"

/* The index itself, its narrow copy, and an element on each side. */
#define BYTES_PER_INDEX (8 + 4 + 2 * 8)
#define FIELDS_MAX 4
#define QUOTED_MAX 40

/* A number as JSON or a shell has it; a fraction is cut off, as by Spatter. */
static bool parse_number(const char *text, size_t length, int64_t *number,
			 struct failure *failure)
{
	char digits[64] = "", *end;
	long double value;

	for (; length && isspace((unsigned char)*text); length--)
		text++;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	memcpy(digits, text, MIN(length, sizeof(digits) - 1));
	value = strtold(digits, &end);
	if (!length || *end ||
	    strspn(digits, "0123456789.eE+-") != strlen(digits))
		return refuse(failure, "'%.*s' is not a number",
			      (int)MIN(length, QUOTED_MAX), text);
	if (length >= sizeof(digits) || !(fabsl(value) <= INT64_MAX))
		return refuse(failure, "%.*s overflows; the most is 2^63 - 1",
			      QUOTED_MAX, digits);
	*number = (int64_t)value;
	return true;
}

bool parse_bounded(const char *text, int64_t least, int64_t most,
		   int64_t *number, struct failure *failure)
{
	if (!parse_number(text, strlen(text), number, failure))
		return false;
	if (*number < least)
		return refuse(failure, "it must be %" PRId64 " or more, not %s",
			      least, text);
	return *number <= most ||
	       refuse(failure, "it must be %" PRId64 " or less, not %s", most,
		      text);
}

bool parse_index(const char *text, size_t length, uint64_t *index,
		 struct failure *failure)
{
	int64_t number;

	if (!parse_number(text, length, &number, failure))
		return false;
	if (number < 0)
		return refuse(failure,
			      "%" PRId64 " is negative; only a delta may be",
			      number);
	*index = number;
	return true;
}

static bool fits(uint64_t length, uint64_t memory, struct failure *failure)
{
	return length <= memory / BYTES_PER_INDEX ||
	       refuse(failure,
		      "%" PRIu64
		      " indices need about %s, but only %s of memory is available; shorten the pattern",
		      length,
		      words_bytes((double)length * BYTES_PER_INDEX).text,
		      words_bytes(memory).text);
}

bool pattern_reserve(struct pattern *pattern, uint64_t length, uint64_t memory,
		     struct failure *failure)
{
	if (!fits(length, memory, failure))
		return false;
	pattern->index =
		xreallocarray(pattern->index, length, sizeof(uint64_t));
	pattern->capacity = length;
	return true;
}

bool pattern_append(struct pattern *pattern, uint64_t index, uint64_t memory,
		    struct failure *failure)
{
	if (pattern->length == pattern->capacity) {
		if (!fits(pattern->length + 1, memory, failure))
			return false;
		pattern->capacity =
			MIN(2 * pattern->length + 16, memory / BYTES_PER_INDEX);
		pattern->index = xreallocarray(
			pattern->index, pattern->capacity, sizeof(index));
	}
	pattern->index[pattern->length++] = index;
	return true;
}

/* The text of a generator, split at its colons. */
struct call {
	const char *field[FIELDS_MAX];
	size_t nr_fields;
	uint64_t memory;
	struct failure *failure;
};

static bool parse_list(struct pattern *list, const char *text, uint64_t memory,
		       struct failure *failure)
{
	for (;; text++) {
		size_t length = strcspn(text, ",");
		uint64_t index;

		if (!parse_index(text, length, &index, failure) ||
		    !pattern_append(list, index, memory, failure))
			return false;
		text += length;
		if (!*text)
			return true;
	}
}

static bool positive_field(const struct call *call, size_t n, const char *name,
			   uint64_t *value)
{
	if (!parse_index(call->field[n], strlen(call->field[n]), value,
			 call->failure))
		return false;
	return *value ||
	       refuse(call->failure, "the %s must be 1 or more", name);
}

static bool overflows(const struct call *call)
{
	return refuse(call->failure,
		      "an index overflows; the most is 2^63 - 1");
}

static bool make_uniform(struct pattern *pattern, const struct call *call)
{
	const char *delta = call->field[3];
	uint64_t length, stride;
	int64_t span;

	if (!positive_field(call, 1, "length", &length) ||
	    !positive_field(call, 2, "stride", &stride))
		return false;
	if (__builtin_mul_overflow(length, stride, &span))
		return overflows(call);
	pattern->has_delta = delta;
	pattern->delta = span;
	if (delta && strcasecmp(delta, "NR") != 0 &&
	    !parse_number(delta, strlen(delta), &pattern->delta, call->failure))
		return false;
	if (!pattern_reserve(pattern, length, call->memory, call->failure))
		return false;
	for (uint64_t j = 0; j < length; j++)
		pattern->index[pattern->length++] = j * stride;
	return true;
}

static bool fill_ms1(struct pattern *pattern, const struct call *call,
		     const struct pattern *places, const struct pattern *gaps)
{
	int64_t index = -1;
	uint64_t length;
	size_t next = 0;

	if (!positive_field(call, 1, "length", &length))
		return false;
	if (gaps->length > 1 && gaps->length < places->length)
		return refuse(
			call->failure,
			"%zu positions have only %zu gaps; give one gap, or one for each",
			places->length, gaps->length);
	if (!pattern_reserve(pattern, length, call->memory, call->failure))
		return false;
	for (uint64_t j = 0; j < length; j++) {
		uint64_t step = 1;

		if (next < places->length && places->index[next] == j) {
			step = gaps->index[gaps->length > 1 ? next : 0];
			next++;
		}
		if (__builtin_add_overflow(index, step, &index))
			return overflows(call);
		if (index < 0)
			return refuse(
				call->failure,
				"the gap at position 0 must be 1 or more");
		pattern->index[pattern->length++] = index;
	}
	return true;
}

static bool make_ms1(struct pattern *pattern, const struct call *call)
{
	struct pattern places = { 0 }, gaps = { 0 };
	bool made = parse_list(&places, call->field[2], call->memory,
			       call->failure) &&
		    parse_list(&gaps, call->field[3], call->memory,
			       call->failure) &&
		    fill_ms1(pattern, call, &places, &gaps);

	pattern_clear(&places);
	pattern_clear(&gaps);
	return made;
}

static bool make_laplacian(struct pattern *pattern, const struct call *call)
{
	uint64_t dimensions, order, size, power = 1;
	int64_t arm, centre;

	if (!positive_field(call, 1, "dimension", &dimensions) ||
	    !positive_field(call, 2, "order", &order) ||
	    !positive_field(call, 3, "size", &size))
		return false;
	centre = order;
	for (uint64_t axis = 1; axis < dimensions && size > 1; axis++)
		if (__builtin_mul_overflow(centre, size, &centre))
			return overflows(call);
	if (centre > INT64_MAX / 2 ||
	    __builtin_mul_overflow(dimensions, order, &arm))
		return overflows(call);
	if (!pattern_reserve(pattern, 2 * (uint64_t)arm + 1, call->memory,
			     call->failure))
		return false;
	pattern->index[arm] = centre;
	for (uint64_t axis = 0, n = 1; axis < dimensions; axis++, power *= size)
		for (uint64_t k = 1; k <= order; k++, n++) {
			pattern->index[arm - n] = centre - k * power;
			pattern->index[arm + n] = centre + k * power;
		}
	pattern->length = pattern->capacity;
	pattern->has_delta = true;
	pattern->delta = 1;
	return true;
}

static const struct generator {
	const char *name;
	const char *form;
	size_t fewest_fields;
	bool (*make)(struct pattern *pattern, const struct call *call);
} generators[] = {
	{ "UNIFORM", "length:stride[:delta or NR]", 3, make_uniform },
	{ "MS1", "length:positions:gaps", 4, make_ms1 },
	{ "LAPLACIAN", "dimensions:order:size", 4, make_laplacian },
};

static bool generate(struct pattern *pattern, char *text, struct call *call)
{
	do
		call->field[call->nr_fields++] = strsep(&text, ":");
	while (text && call->nr_fields < FIELDS_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(generators); i++) {
		const struct generator *generator = &generators[i];

		if (strcasecmp(generator->name, call->field[0]) != 0)
			continue;
		if (text || call->nr_fields < generator->fewest_fields)
			return refuse(call->failure, "write it as %s:%s",
				      generator->name, generator->form);
		return generator->make(pattern, call);
	}
	return refuse(
		call->failure,
		"no such generator; use UNIFORM, MS1, LAPLACIAN or a list such as 0,4,8");
}

bool pattern_parse(struct pattern *pattern, const char *text, uint64_t memory,
		   struct failure *failure)
{
	struct call call = { .memory = memory, .failure = failure };
	char *copy;
	bool made;

	pattern_clear(pattern);
	text += strspn(text, " \t");
	if (!*text)
		return refuse(failure, "it is empty; give at least one index");
	if (!isalpha((unsigned char)*text))
		return parse_list(pattern, text, memory, failure);
	pattern->generator = xstrdup(text);
	copy = xstrdup(text);
	made = generate(pattern, copy, &call);
	free(copy);
	return made || refuse_at(failure, "%.*s", QUOTED_MAX, text);
}

bool pattern_bound(struct pattern *pattern, uint64_t boundary)
{
	bool changed = false;

	for (size_t j = 0; j < pattern->length; j++)
		if (pattern->index[j] >= boundary) {
			pattern->index[j] %= boundary;
			changed = true;
		}
	return changed;
}

void pattern_compress(struct pattern *pattern, uint64_t elements_per_page)
{
	struct map pages = { 0 };

	for (size_t j = 0; j < pattern->length; j++) {
		uint64_t page = pattern->index[j] / elements_per_page;
		uint64_t number = map_get(&pages, page);

		if (!number) {
			number = pages.count + 1;
			map_put(&pages, page, number);
		}
		pattern->index[j] = (number - 1) * elements_per_page +
				    pattern->index[j] % elements_per_page;
	}
	map_clear(&pages);
}

uint64_t largest_index(const uint64_t *index, size_t length)
{
	uint64_t largest = 0;

	for (size_t j = 0; j < length; j++)
		largest = MAX(largest, index[j]);
	return largest;
}

void pattern_clear(struct pattern *pattern)
{
	free(pattern->index);
	free(pattern->generator);
	*pattern = (struct pattern){ 0 };
}
