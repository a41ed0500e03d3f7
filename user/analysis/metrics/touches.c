// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/metrics/touches.h"
#include "util/alloc.h"

#define SLOTS_MIN 4

void touches_reserve(struct touches *touches, size_t count)
{
	struct touches old = *touches;
	size_t nr_slots = SLOTS_MIN;

	while (nr_slots <= 2 * count)
		nr_slots *= 2;
	if (nr_slots <= old.mask + 1)
		return;
	touches->mask = nr_slots - 1;
	touches->shift = 64 - __builtin_ctzll(nr_slots);
	touches->slots = xcalloc(nr_slots, sizeof(*touches->slots));
	for (size_t i = 0; old.slots && i <= old.mask; i++)
		if (old.slots[i].count)
			*touches_probe(touches, old.slots[i].block) =
				old.slots[i];
	free(old.slots);
}

void touches_clear(struct touches *touches)
{
	free(touches->slots);
	*touches = (struct touches){ 0 };
}
