/* SPDX-License-Identifier: GPL-2.0 */
/* A set of blocks, with how often and in how many windows each was touched. */
#ifndef ANALYSIS_METRICS_TOUCHES_H
#define ANALYSIS_METRICS_TOUCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>

#include "analysis/extent.h"

struct touch {
	uint64_t block;
	uint32_t count; /* stops at its maximum; 0 in a free slot */
	/* As in a sighting, of the last window. No window has the number 0. */
	uint16_t window;
	uint16_t windows : 4;
	uint16_t weight_log : 12;
};

/* Open addressing. All zero is empty. */
struct touches {
	struct touch *slots;
	size_t mask;
	unsigned int shift; /* leaves the bits of a hash that pick a slot */
	size_t count;
};

static inline size_t touches_home(const struct touches *touches, uint64_t block)
{
	return block * UINT64_C(0x9e3779b97f4a7c15) >> touches->shift;
}

/* The slot that has @block, or where it would go. There must be slots. */
static inline struct touch *touches_probe(const struct touches *touches,
					  uint64_t block)
{
	size_t i = touches_home(touches, block);

	while (touches->slots[i].block != block && touches->slots[i].count)
		i = (i + 1) & touches->mask;
	return &touches->slots[i];
}

static inline void touch_count(struct touch *touch, uint32_t count)
{
	if (__builtin_add_overflow(touch->count, count, &touch->count))
		touch->count = UINT32_MAX;
}

/* Makes room for @count blocks. */
void touches_reserve(struct touches *touches, size_t count);

/* Returns whether @touch is from another window than the block's last. */
static inline bool touches_add(struct touches *touches,
			       const struct touch *touch)
{
	struct touch *slot = touches_probe(touches, touch->block);
	unsigned int windows = slot->windows + touch->windows;
	bool is_new = slot->window != touch->window;

	if (!slot->count) {
		*slot = *touch;
		if (2 * ++touches->count > touches->mask)
			touches_reserve(touches, touches->count);
		return true;
	}
	touch_count(slot, touch->count);
	slot->window = touch->window;
	if (slot->windows < WINDOWS_MANY) {
		slot->windows = is_new ? MIN(windows, WINDOWS_MANY) :
					 MAX(slot->windows, touch->windows);
		slot->weight_log = touch->weight_log;
	}
	return is_new;
}

void touches_clear(struct touches *touches);

#endif
