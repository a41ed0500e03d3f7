/* SPDX-License-Identifier: GPL-2.0 */
/* The member of a structure that an access goes to, where the trace tells. */
#ifndef ANALYSIS_FIELDS_H
#define ANALYSIS_FIELDS_H

#include "analysis/view.h"

#define FIELD_NONE 0

/* All zero but for the context is empty. Each name has one id, from 1. */
struct fields {
	const struct context *context;
	struct map by_name;
	struct map by_path;
	struct map names; /* by id */
};

/* Of access @i: by address in a variable with a layout, or else by site. */
uint32_t fields_find(struct fields *fields, const struct sample *sample,
		     uint32_t i);
/* NULL for FIELD_NONE. */
const char *fields_name(const struct fields *fields, uint32_t id);
void fields_free(struct fields *fields);

static inline bool shows_stores(const struct context *context)
{
	return mst_get_info(context->trace)->capabilities & MST_CAN_STORES;
}

#endif
