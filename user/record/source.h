/* SPDX-License-Identifier: GPL-2.0 */
/* What the session loop asks of every source. */
#ifndef RECORD_SOURCE_H
#define RECORD_SOURCE_H

#include <sys/types.h>

#include "record/sink.h"

enum record_mode {
	MODE_TIMED,
	MODE_COUNTED,
	MODE_FULL,
};

struct source_request {
	pid_t pid;
	/*
	 * The process is our own child, has named the collector as its ptracer
	 * and waits for start() to return. Recording begins at its exec.
	 */
	bool launched;
	enum record_mode mode;
	double ratio; /* share of accesses; 0: start dense and halve */
	uint32_t window; /* 0: the source chooses */
	uint64_t seed;
	bool loads; /* which accesses to record and count */
	bool stores;
	const char *const *functions;
	size_t nr_functions;
	bool callees;
	bool roi;
	bool allow_seccomp;
};

/* One line that names a cause and its remedy. */
struct source_reason {
	char text[512];
};

/* Sets @why, and returns false. */
bool source_refuse(struct source_reason *why, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

struct source_run;

struct source {
	const char *name;
	uint32_t capabilities; /* enum mst_capability */

	/* Whether it works on this machine; @why is set either way. */
	bool (*probe)(struct source_reason *why);
	/* Whether it can record the program at @path, before that is run. */
	bool (*accepts)(const char *path, struct source_reason *why);
	/*
	 * Returns once sampling has begun, or NULL with the target untouched.
	 * The source works on threads of its own, and the caller keeps SIGCHLD
	 * blocked in all of the collector's threads and waits for no child.
	 * It writes to the eventfd @done_fd if it ends by itself.
	 */
	struct source_run *(*start)(const struct source_request *request,
				    struct sink *sink, int done_fd,
				    struct source_reason *why);
	/* Lets go of the target, hands over what is left, and frees @run. */
	void (*stop)(struct source_run *run);
};

extern const struct source burst_source;

/* A source of the design, whether or not this build has it. */
struct source_entry {
	const char *name;
	const struct source *source; /* NULL if it does not */
	const char *absence; /* then, why */
};

/* In order of preference, up to an entry without a name. */
extern const struct source_entry source_table[];

bool source_is_usable(const struct source_entry *entry,
		      struct source_reason *why);

#endif
