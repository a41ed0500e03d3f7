/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of affinity: between hot regions, and around their hot blocks. */
#ifndef ANALYSIS_REGIONS_NEIGHBOURS_H
#define ANALYSIS_REGIONS_NEIGHBOURS_H

#include "analysis/regions/reservoir.h"
#include "analysis/regions/zoom.h"
#include "analysis/view.h"

void neighbours_report(const struct atlas *atlas,
		       const struct reservoir *reservoir,
		       const struct context *context, struct result *result);

#endif
