/* SPDX-License-Identifier: GPL-2.0 */
/* The functions and objects with most misses in the machine's caches. */
#ifndef PREDICT_CULPRITS_H
#define PREDICT_CULPRITS_H

#include "analysis/predict/marks.h"

void culprits_add(struct result *result, const struct context *context,
		  const struct misses *misses, const struct marks *marks);
/* The same in two steps, for merges. */
void culprits_sum(struct digest *digest, const struct context *context,
		  const struct misses *misses, const struct marks *marks);
void culprits_show(struct result *result, const struct context *context,
		   const struct digest *digest, const struct mark *marks,
		   size_t nr_marks);

#endif
