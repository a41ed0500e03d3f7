/* SPDX-License-Identifier: GPL-2.0 */
/* Reads many files as the one trace that merging them gives. */
#ifndef MERGE_JOIN_H
#define MERGE_JOIN_H

#include <stddef.h>

#include <memsamp/trace.h>

#define CUT_SUMMARY_MESSAGE                                                    \
	"a summary that is cut short has wrong sums; copy or make it again"

struct join_plan {
	char *const *paths; /* as foreign_open() takes them; one or more */
	size_t count;
	/* Gets every warning and error, in place of mst_message(). */
	void (*tell)(void *context, const char *path, const char *text);
	void *context;
};

/* NULL on failure. Only pipes are kept open until their turn. */
struct mst_reader *join_open(const struct join_plan *plan);

#endif
