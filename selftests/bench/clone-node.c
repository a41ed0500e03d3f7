// SPDX-License-Identifier: GPL-2.0
/*
 * clone-node SUMMARY COUNT FOLDER
 *
 * Writes a node's SUMMARY as those of COUNT nodes, each with a host name and
 * ranks of its own.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/copy.h"

#define RANKS_MAX 1000 /* of a node */

static void rename_cells(const struct mst_table *table, const char *host,
			 long node)
{
	/* They are the reader's, which does not look at them again. */
	struct mst_cell *cells = (struct mst_cell *)table->cells;

	for (size_t i = 0; i < (size_t)table->nr_rows * table->nr_columns;
	     i++) {
		const char *column = table->columns[i % table->nr_columns];

		if (!strcmp(column, "host"))
			cells[i] = (struct mst_cell){ MST_CELL_TEXT,
						      .text = host };
		else if (!strcmp(column, "rank"))
			cells[i].u += node * RANKS_MAX;
	}
}

static void clone_node(const char *summary, const char *folder, long node)
{
	const struct mst_record *record;
	char host[32], path[PATH_MAX];
	struct mst_reader *reader;
	struct copy copy = { 0 };
	struct mst_info info;
	int fd, error;

	snprintf(host, sizeof(host), "n%ld", node);
	snprintf(path, sizeof(path), "%s/%05ld.mst", folder, node);
	if (mst_open(summary, &reader))
		errx(1, "%s: %s", summary, mst_message(reader));
	info = *mst_get_info(reader);
	info.host = host;
	copy.reader = reader;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	error = mst_writer_open(fd, &info, &copy.writer);
	while (!error && mst_next(reader, &record) > 0) {
		if (record->type == MST_RECORD_TABLE)
			rename_cells(record->table, host, node);
		error = copy_record(&copy, record);
	}
	if (error || mst_writer_close(copy.writer) || close(fd))
		errx(1, "cannot write %s", path);
	mst_close(reader);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: clone-node SUMMARY COUNT FOLDER");
	for (long node = 0; node < strtol(argv[2], NULL, 10); node++)
		clone_node(argv[1], argv[3], node);
	return 0;
}
