/* SPDX-License-Identifier: GPL-2.0 */
/* The tables between which each recording of a merged trace lies. */
#ifndef MERGE_FORMAT_RECORDING_H
#define MERGE_FORMAT_RECORDING_H

#include "merge/format/schema.h"

struct recording_mark {
	struct mst_info info; /* its own, but with the merged trace's clock */
	uint32_t first_site; /* it uses none before this one */
	bool is_end;
	bool is_complete; /* at the end */
};

/* Give it to schema_free_table(). */
struct mst_table recording_mark_write(const struct recording_mark *mark);
/* False for another table. @mark points to the table's texts. */
bool recording_mark_read(const struct mst_table *table,
			 struct recording_mark *mark);

/* Points @info to copies of its texts. */
void info_keep_texts(struct mst_info *info, struct map *texts);

#endif
