/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a target's processes, and has been told to the sink. */
#ifndef PERF_PROCESSES_H
#define PERF_PROCESSES_H

#include "record/perf/code.h"
#include "record/perf/sideband.h"
#include "record/proc.h"

struct processes {
	struct spaces *spaces;
	struct code_files files;
	uint64_t time_ns; /* up to which changes have been applied */
	uint64_t code_changes;
};

void processes_init(struct processes *processes,
		    const struct source_request *request, struct sink *sink);
void processes_finish(struct processes *processes);

/* Takes a mapping's file in, and opens it if it is code. It is not applied. */
struct mapping processes_prepare(struct processes *processes, pid_t pid,
				 const struct proc_mapping *found,
				 uint64_t time_ns);

/* As in decode/spaces.h. */
void processes_map(struct processes *processes, uint32_t pid,
		   const struct mapping *mapping);
void processes_fork(struct processes *processes, uint32_t pid, uint32_t tid,
		    uint32_t parent_pid);
void processes_comm(struct processes *processes, uint32_t pid, uint32_t tid,
		    const char *name, bool is_exec);
/* Its space stays for a while: a source may see a task after its exit record. */
void processes_exit(struct processes *processes, uint32_t pid, uint32_t tid);

/*
 * Takes the process as /proc shows it now. With @may_have_changed, one that has
 * another program is taken to have called exec. False if it has gone.
 */
bool processes_load(struct processes *processes, pid_t pid,
		    bool may_have_changed);

/* From now on the trace has @space's name and mappings. */
void processes_announce(struct processes *processes,
			struct address_space *space);

/* As sideband_function_ranges(). */
size_t processes_function_ranges(struct processes *processes, uint32_t pid,
				 struct address_range **ranges);

#endif
