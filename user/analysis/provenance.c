// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/provenance.h"

bool is_from_model(const struct mst_reader *trace)
{
	const char *mode = mst_get_info(trace)->mode;

	return mode && strcmp(mode, MST_MODE_MODEL) == 0;
}

bool is_merge(const struct mst_reader *trace)
{
	return mst_get_info(trace)->capabilities &
	       (MST_HOLDS_RECORDINGS | MST_HOLDS_SUMS);
}

bool is_summary(const struct mst_reader *trace)
{
	return mst_get_info(trace)->capabilities & MST_HOLDS_SUMS;
}
