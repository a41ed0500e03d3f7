/* SPDX-License-Identifier: GPL-2.0 */
/* A command's pass over a trace, with its messages and its progress. */
#ifndef MSCTL_READING_H
#define MSCTL_READING_H

#include "foreign/open.h"

struct reading {
	const char *path; /* NULL for a merge of files */
	struct mst_reader *reader;
	bool failed;
	uint64_t size; /* 0 where no progress is shown */
	uint64_t next_progress_ns;
	bool progress_shown;
	struct crew *crew;
	uint64_t decoding_ns; /* CPU time of the crew's */
};

/*
 * A @path of "-" is stdin, and @options may be NULL. With @streams, the command
 * prints accesses as it reads. On failure this has said why, and there is
 * nothing to close.
 */
bool reading_open(struct reading *reading, const char *path,
		  const struct foreign_options *options, bool streams);
/* As their merge. Only these two take summaries. */
bool reading_open_merge(struct reading *reading, char *const *paths,
			size_t count);
/* The same, but one file is read as it is. */
bool reading_open_all(struct reading *reading, char *const *paths,
		      size_t count);
/* @crew, which may be NULL, decodes ahead. It must outlast the reading. */
void reading_share(struct reading *reading, struct crew *crew);
/* NULL at the end, having said so if that was a cut or a failure. */
const struct mst_record *reading_next(struct reading *reading);
void reading_close(struct reading *reading);

#endif
