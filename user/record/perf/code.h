/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that targets run code from. Each is opened as soon as it is mapped,
 * while it can still be found, and read only if a sample falls in it.
 */
#ifndef PERF_CODE_H
#define PERF_CODE_H

#include "decode/spaces.h"
#include "record/guard.h"

struct code_files {
	const struct source_request *request;
	struct sink *sink;
	struct guards guards;
	int program_fd; /* what a launch runs, in case it is deleted at once */
	struct code_file *first;
};

void code_files_init(struct code_files *files,
		     const struct source_request *request, struct sink *sink);
void code_files_finish(struct code_files *files);

/* Process @pid has had @mapping, which may be of anything, from @time_ns. */
void code_files_open(struct code_files *files, pid_t pid,
		     const struct mapping *mapping, uint64_t time_ns);
/* Closes those that were never sampled, and not mapped any more at @time_ns. */
void code_files_sweep(struct code_files *files, uint64_t time_ns);

/* The sink's id for @file, or MST_NO_ID if it is no file of code. */
uint32_t code_module_id(struct code_files *files, struct mapped_file *file);
/* -1 if it could not be opened. */
int code_fd(const struct mapped_file *file);
const struct guarded_code *code_guards(struct code_files *files,
				       const struct mapped_file *file);

#endif
