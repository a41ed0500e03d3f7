/* SPDX-License-Identifier: GPL-2.0 */
/* The mean footprint of 8, 16, 32... consecutive accesses, as they were seen. */
#ifndef ANALYSIS_METRICS_LENGTHS_H
#define ANALYSIS_METRICS_LENGTHS_H

#include "analysis/view.h"

/* Needs NEEDS_SITES and NEEDS_DISTANCES. */
struct lengths *lengths_new(const struct context *context);
void lengths_add(struct lengths *lengths, const struct sample *sample);
/* Adds its table and frees @lengths. */
void lengths_finish(struct lengths *lengths, struct result *result);

#endif
