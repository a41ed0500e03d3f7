/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a program with several threads needs of a reader. All these calls, like
 * the others, are for the one thread that uses that reader.
 */
#ifndef TRACE_THREADS_H
#define TRACE_THREADS_H

#include <memsamp/trace.h>

#include "trace/coder.h"

/* The library has no threads, but can borrow the program's. */
struct mst_helpers {
	/* Returns a ticket, for which finish() waits once. */
	void *(*start)(void *state, void (*run)(void *), void *argument);
	void (*finish)(void *state, void *ticket);
	void *state;
	unsigned int nr_chunks; /* to decode ahead */
};

/* Records, definitions and errors come just as they would without. */
void mst_read_ahead(struct mst_reader *reader,
		    const struct mst_helpers *helpers);

/* What has the memory of the latest @record, or NULL if it cannot be held. */
struct parcel *mst_parcel_of(const struct mst_reader *reader,
			     const struct mst_record *record);
/* Its records last until it is released, which must be before mst_close(). */
void mst_hold(struct parcel *parcel);
void mst_release(struct parcel *parcel);

/* What a reader knew at one time. The tables never change, nor move. */
struct mst_snapshot {
	struct mst_info info;
	struct id_counts defined;
	const void **modules;
	const void **sites;
	const void **code_blocks;
};

/* @snapshot is an earlier one or all zero. Returns whether it has changed. */
bool mst_update_snapshot(const struct mst_reader *reader,
			 struct mst_snapshot *snapshot);
/*
 * A reader with no records, through which another thread can get the info and
 * the definitions of a snapshot. NULL if memory ran out.
 */
struct mst_reader *mst_open_mirror(void);
void mst_show(struct mst_reader *mirror, const struct mst_snapshot *snapshot);

#endif
