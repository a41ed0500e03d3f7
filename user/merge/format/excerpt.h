/* SPDX-License-Identifier: GPL-2.0 */
/* One recording of a merged trace, as a trace with only its own sites. */
#ifndef MERGE_FORMAT_EXCERPT_H
#define MERGE_FORMAT_EXCERPT_H

#include <memsamp/trace.h>

#include "merge/format/recording.h"

struct excerpt *excerpt_open(const struct mst_reader *merged,
			     const struct recording_mark *mark);
void excerpt_update(struct excerpt *excerpt, const struct recording_mark *mark);
/* @excerpt may be NULL. */
void excerpt_close(struct excerpt *excerpt);

/* For its info and definitions. Modules and times are the merged trace's. */
const struct mst_reader *excerpt_reader(const struct excerpt *excerpt);
/*
 * A window, hashed stream or event with the excerpt's ids, and without paths
 * and stacks. NULL if it uses sites of another recording.
 */
const struct mst_record *excerpt_record(struct excerpt *excerpt,
					const struct mst_record *record);

#endif
