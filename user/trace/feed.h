/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Readers of something other than a plain trace file. They answer the calls of
 * <memsamp/trace.h>, so that an analysis cannot tell them from one.
 */
#ifndef TRACE_FEED_H
#define TRACE_FEED_H

#include <sys/types.h>

#include <memsamp/trace.h>

/* How reading has gone so far. */
struct feed_status {
	const struct mst_info *info;
	const char *message; /* or NULL */
	uint64_t position;
	bool complete;
};

/* Makes records itself. */
struct feed {
	/* As mst_next(). */
	int (*next)(void *state, const struct mst_record **record);
	struct feed_status (*status)(const void *state);
	void (*close)(void *state);
};

/* Takes over @state. NULL if memory ran out. */
struct mst_reader *mst_open_feed(const struct feed *feed, void *state);

/*
 * These give the next id to a copy of the structure, whose pointers must last
 * as long as the reader. They return 0, -ENOMEM, or -EBADMSG past IDS_MAX.
 */
int mst_define_module(struct mst_reader *reader,
		      const struct mst_module *module);
int mst_define_site(struct mst_reader *reader, const struct mst_site *site);
int mst_define_code_block(struct mst_reader *reader,
			  const struct mst_code_block *block);

/* Supplies the bytes of a trace file. */
struct byte_source {
	/* As read(), but returns a negative errno. */
	ssize_t (*read)(void *state, void *bytes, size_t size);
	void (*close)(void *state);
};

/* As mst_open(). Takes over @state. */
int mst_open_bytes(const struct byte_source *source, void *state,
		   struct mst_reader **reader);

#endif
