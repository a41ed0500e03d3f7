/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a trace file. One thread at a time may use a writer, and it copies
 * what it is given.
 *
 * Calls return 0 or a negative errno. -EINVAL refuses one record that uses an
 * id not yet defined or exceeds a limit of the format. Any other error (-ENOSPC
 * on a full disk) is final: later calls return it again, and the file opens up
 * to its last whole chunk.
 */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include <memsamp/model.h>

struct mst_writer;

/* Writes the head of the file. @fd may be a pipe and stays the caller's. */
int mst_writer_open(int fd, const struct mst_info *info,
		    struct mst_writer **writer);

/* Replaces the info, for those who have read this far. */
int mst_writer_set_info(struct mst_writer *writer, const struct mst_info *info);

/* Modules, sites and code blocks each get the ids 0, 1, 2... in call order. */
int mst_writer_add_module(struct mst_writer *writer,
			  const struct mst_module *module);
int mst_writer_add_site(struct mst_writer *writer, const struct mst_site *site);
int mst_writer_add_code_block(struct mst_writer *writer,
			      const struct mst_code_block *block);

/* These are read back in the order in which they were added. */
int mst_writer_add_window(struct mst_writer *writer,
			  const struct mst_window *window);
int mst_writer_add_hashed(struct mst_writer *writer,
			  const struct mst_hashed *hashed);
int mst_writer_add_event(struct mst_writer *writer,
			 const struct mst_event *event);
int mst_writer_add_table(struct mst_writer *writer,
			 const struct mst_table *table);

/*
 * Ends the current chunk, so that all added so far outlives a kill. Chunks also
 * end when they are full; small ones compress worse.
 */
int mst_writer_flush(struct mst_writer *writer);

/* Bytes that have reached the file. */
uint64_t mst_writer_size(const struct mst_writer *writer);

/* Flushes, marks the file complete, and frees @writer even if that fails. */
int mst_writer_close(struct mst_writer *writer);
/* The same, but leaves it as a cut file. */
int mst_writer_close_cut(struct mst_writer *writer);

#endif
