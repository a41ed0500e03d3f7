/* SPDX-License-Identifier: GPL-2.0 */
/* The info of a merged trace, and the clock that its inputs are put on. */
#ifndef MERGE_HEADING_H
#define MERGE_HEADING_H

#include <stddef.h>

#include <memsamp/model.h>

/* Says what all @count agree on. It points to their texts. */
struct mst_info heading_of(const struct mst_info *infos, size_t count);
/* What to add to the times of the input with that @info. */
uint64_t heading_shift(const struct mst_info *heading,
		       const struct mst_info *info);

#endif
