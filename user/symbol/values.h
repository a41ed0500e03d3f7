/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a register's value without running the code. */
#ifndef SYMBOL_VALUES_H
#define SYMBOL_VALUES_H

#include "symbol/types.h"
#include "util/layout.h"

/* The address of a type, if there is one, + offset + step * an unknown. */
struct value {
	const struct type *type;
	int64_t offset;
	int64_t step;
	uint32_t unknown; /* equal where it is the same number; or 0 */
};

#define ANY_VALUE ((struct value){ .step = 1 })

static inline bool values_equal(struct value a, struct value b)
{
	return a.type == b.type && a.offset == b.offset && a.step == b.step &&
	       a.unknown == b.unknown;
}

struct value value_add(struct value a, struct value b);
struct value value_scale(struct value value, int64_t factor);
/* Makes @value cover @other too. Returns whether it changed. */
bool value_join(struct value *value, struct value other);

/*
 * The member that @size bytes at @address lie in, whatever the unknown is.
 * @indexed gathers the types that one function was seen to have arrays of.
 */
bool value_find_member(struct value address, uint64_t size, struct map *indexed,
		       struct member_path *path);

#endif
