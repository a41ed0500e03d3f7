/* SPDX-License-Identifier: GPL-2.0 */
/* What the outputs call things. Every name from a trace passes through here. */
#ifndef PATTERNS_OUTPUT_NAMES_H
#define PATTERNS_OUTPUT_NAMES_H

#include <jansson.h>

#include "patterns/output/output.h"

const char *kernel_name(enum pattern_kernel kernel);
/* gather, scatter, or index for the inner level. */
const char *role_name(const struct pattern *pattern, size_t part);

/* Such as "solve, heat.c:12". Printable, or NULL if anonymous. Free it. */
char *candidate_name(const struct candidate *candidate,
		     const struct pattern_style *style);
/* Never NULL. */
char *pattern_name(const struct patterns *found, size_t number,
		   const struct pattern_style *style);
/* Its place in the code; null if anonymous. */
json_t *candidate_origin(const struct candidate *candidate,
			 const struct pattern_style *style);

#endif
