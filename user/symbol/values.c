// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbol/values.h"

/* Offsets and steps stay below this, so that no sum overflows. */
#define MAGNITUDE_MAX (INT64_C(1) << 48)

static int64_t gcd(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;

		a = b;
		b = rest;
	}
	return llabs(a);
}

static bool is_moderate(int64_t number)
{
	return number > -MAGNITUDE_MAX && number < MAGNITUDE_MAX;
}

static bool is_usable(struct value value)
{
	return is_moderate(value.offset) && is_moderate(value.step);
}

struct value value_add(struct value a, struct value b)
{
	struct value sum = { .type = a.type ? a.type : b.type };

	if ((a.type && b.type) || !is_usable(a) || !is_usable(b))
		return ANY_VALUE;
	sum.offset = a.offset + b.offset;
	if (!a.step || !b.step || (a.unknown && a.unknown == b.unknown)) {
		sum.step = a.step + b.step;
		sum.unknown = a.step ? a.unknown : b.unknown;
	} else {
		sum.step = gcd(a.step, b.step);
	}
	return is_usable(sum) ? sum : ANY_VALUE;
}

struct value value_scale(struct value value, int64_t factor)
{
	if (factor == 1)
		return value;
	if (value.type)
		value = ANY_VALUE;
	if (__builtin_mul_overflow(value.offset, factor, &value.offset) ||
	    __builtin_mul_overflow(value.step, factor, &value.step) ||
	    !is_usable(value))
		return ANY_VALUE;
	return value;
}

bool value_join(struct value *value, struct value other)
{
	struct value old = *value;

	if (values_equal(old, other))
		return false;
	if (old.type != other.type || !is_usable(old) || !is_usable(other)) {
		*value = ANY_VALUE;
	} else {
		value->step = gcd(gcd(old.step, other.step),
				  old.offset - other.offset);
		value->unknown = 0;
	}
	return !values_equal(old, *value);
}

/*
 * Steps of whole elements show an array, if they start from the first. Those
 * that start after it may be in a payload that follows a header.
 */
static bool is_in_array(struct value address, int64_t whole,
			struct map *indexed)
{
	if (!address.step || address.step % whole)
		return false;
	if (address.offset < whole || address.type->fields->element_size)
		map_put(indexed, (uintptr_t)address.type, true);
	return map_get(indexed, (uintptr_t)address.type);
}

bool value_find_member(struct value address, uint64_t size, struct map *indexed,
		       struct member_path *path)
{
	int64_t offset = address.offset, step = llabs(address.step), whole;
	const struct mst_field *root;

	/* A number that could be anything could be another pointer. */
	if (!address.type || step == 1)
		return false;
	root = address.type->fields;
	whole = (int64_t)(root->element_size ?: root->size);
	if (whole <= 0)
		return false;
	if (root->element_size || !address.type->is_open) {
		if (is_in_array(address, whole, indexed)) {
			offset = (offset % whole + whole) % whole;
			step = 0;
		}
		if (root->size && offset + size > root->size)
			return false;
	}
	return offset >= 0 &&
	       layout_find(root, (struct member_query){ offset, step, size },
			   path);
}
