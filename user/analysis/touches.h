/* SPDX-License-Identifier: GPL-2.0 */
/* Counts a sample's accesses by site and object, so views need not see each. */
#ifndef ANALYSIS_TOUCHES_H
#define ANALYSIS_TOUCHES_H

#include "analysis/fields.h"

struct touch {
	uint32_t site;
	uint32_t object;
	uint32_t field;
	uint32_t count; /* in the last sample, like the next */
	uint64_t bytes; /* 0 if sizes are not known */
	uint32_t size; /* the site's */
	enum mst_kind kind;
	uint32_t row; /* the view's; at first 0 */
	double weight; /* over all samples */
};

/* All zero but for the first two is empty. */
struct touches {
	const struct context *context;
	struct fields *fields; /* NULL if they are not to be told apart */

	struct touch *all;
	size_t count;
	size_t capacity;
	uint32_t *recent; /* the indices of those in the last sample */
	uint32_t nr_recent;

	struct map ids;
	struct touch_cache *cache;
};

void touches_add(struct touches *touches, const struct sample *sample);
void touches_free(struct touches *touches);

#endif
