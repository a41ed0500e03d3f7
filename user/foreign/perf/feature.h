/* SPDX-License-Identifier: GPL-2.0 */
/* The optional parts of a perf.data header: names, PMUs and build ids. */
#ifndef FOREIGN_PERF_FEATURE_H
#define FOREIGN_PERF_FEATURE_H

#include "foreign/perf/header.h"

enum perf_feature {
	PERF_FEATURE_BUILD_IDS = 2,
	PERF_FEATURE_HOST = 3,
	PERF_FEATURE_CPU_ID = 9,
	PERF_FEATURE_COMMAND = 11,
	PERF_FEATURE_EVENT_NAMES = 12,
	PERF_FEATURE_PMUS = 16,
	PERF_FEATURE_FOLDER = 24,
};

/* No sample depends on a feature, so one that is damaged gives what it can. */
void perf_feature_parse(struct foreign *in, struct perf_header *header,
			uint64_t feature, struct perf_cursor *cursor);
/* Takes one BUILD_ID record, header and all. */
void perf_feature_add_build_id(struct perf_header *header,
			       struct perf_cursor *cursor);

/* NULL if the file lists none for @path. */
const struct perf_build_id *
perf_feature_build_id(const struct perf_header *header, const char *path);

/* For a name from the file that goes into a message. */
void perf_copy_printable(char *to, size_t size, const char *text);

#endif
