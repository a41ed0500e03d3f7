/* SPDX-License-Identifier: GPL-2.0 */
/* The values of diff's --fail-on and --cache. */
#ifndef MSCTL_RULES_H
#define MSCTL_RULES_H

#include "diff/rule.h"

/* Each adds to @caches, and returns 0 or what usage_error() did. */
int take_rule(const char *text, struct rule *rule, struct caches *caches);
int take_caches(const char *text, struct caches *caches);

/*
 * Adds the default sizes, unless the user @has_chosen, and then the levels.
 * Returns the count before those.
 */
size_t add_default_caches(struct caches *caches, bool has_chosen);

#endif
