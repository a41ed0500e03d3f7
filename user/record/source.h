/* SPDX-License-Identifier: GPL-2.0 */
/* What the session loop asks of every source. */
#ifndef RECORD_SOURCE_H
#define RECORD_SOURCE_H

#include <sys/types.h>

#include "record/sink.h"

/* Without a ratio, a source halves its rate each time it has seen so many. */
#define ACCESSES_PER_HALVING (1 << 20)

enum record_mode {
	MODE_TIMED,
	MODE_COUNTED,
	MODE_FULL,
	MODE_SPATIAL,
};

enum record_target {
	TARGET_PROCESS,
	TARGET_CGROUP,
	TARGET_ALL,
};

enum record_event {
	EVENT_ACCESSES, /* loads, stores or both */
	EVENT_LATENCY,
	EVENT_L1_MISS,
	EVENT_LLC_MISS,
	EVENT_PAGE_FAULTS,
};

struct source_request {
	enum record_target target;
	/* 0 unless the target is a process, and before a launch has forked. */
	pid_t pid;
	const char *cgroup; /* its folder in the version 2 hierarchy */
	/* What a launch will run, or /proc/PID/exe; NULL for other targets. */
	const char *program;
	/*
	 * The process is our own child, has named the collector as its ptracer
	 * and waits for start() to return. Recording begins at its exec.
	 */
	bool launched;
	bool is_named; /* for honours(): the user has asked for this source */
	bool has_mode; /* --mode was given; else @mode is the default */
	enum record_mode mode;
	double ratio; /* share of accesses; 0: start dense and halve */
	double budget; /* share of the target's time; 0: not given */
	uint32_t window; /* 0: the source chooses */
	uint64_t seed;
	enum record_event event;
	uint32_t min_latency; /* cycles, for EVENT_LATENCY; 0: not given */
	/* Which accesses to record and count. Latency and misses: loads. */
	bool loads;
	bool stores;
	const char *const *functions;
	size_t nr_functions;
	bool callees;
	bool roi;
	bool allow_seccomp;
	bool objects; /* heap blocks are to be named */
	struct arena
		*arena; /* of the library that a launch preloads, or NULL */
};

/* What a request can ask for that not every source does. */
enum source_option {
	OPTION_MODE = 1 << 0,
	OPTION_ROI = 1 << 1,
	OPTION_CALLEES = 1 << 2,
	OPTION_ALL = 1 << 3,
	OPTION_CGROUP = 1 << 4,
	OPTION_BUDGET = 1 << 5,
	OPTION_LATENCY = 1 << 6,
	OPTION_L1_MISS = 1 << 7,
	OPTION_LLC_MISS = 1 << 8,
	OPTION_PAGE_FAULTS = 1 << 9,
	OPTION_LOADS = 1 << 10, /* without stores */
	OPTION_STORES = 1 << 11, /* without loads */
	OPTION_FUNCTION = 1 << 12,
	OPTION_WINDOW = 1 << 13, /* of more than one access */
	OPTION_RATIO = 1 << 14,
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
	uint32_t
		options; /* enum source_option: the others are refused by name */
	bool is_exclusive; /* a process can have only one session of it */

	/* Whether it can sample accesses here; @why is set either way. */
	bool (*probe)(struct source_reason *why);
	/*
	 * Optional: whether it can record this target in this way. It is asked
	 * before anything is launched, once @options and probe() have passed.
	 */
	bool (*honours)(const struct source_request *request,
			struct source_reason *why);
	/*
	 * Optional: amends the head of the trace, which has @capabilities and,
	 * without OPTION_MODE, no mode. Like the two above, it runs in the front.
	 */
	void (*describe)(const struct source_request *request,
			 struct mst_info *info);
	/*
	 * Returns once sampling has begun, or NULL with the target untouched.
	 * The source works on threads of its own, and the caller keeps SIGCHLD
	 * blocked in all of the collector's threads and waits for no child.
	 * It writes to the eventfd @done_fd if it ends by itself. A window that
	 * it holds back is a loss event of one window and no records.
	 */
	struct source_run *(*start)(const struct source_request *request,
				    struct sink *sink, int done_fd,
				    struct source_reason *why);
	/* Lets go of the target, hands over what is left, and frees @run. */
	void (*stop)(struct source_run *run);
};

extern const struct source burst_source;
extern const struct source pebs_source;
extern const struct source perf_source;
extern const struct source power8_source;
extern const struct source pt_source;
extern const struct source step_source;

/* A source of the design, whether or not this build has it. */
struct source_entry {
	const char *name;
	const struct source *source; /* NULL if it does not */
	const char *absence; /* then, why */
};

/* In order of preference, up to an entry without a name. */
extern const struct source_entry source_table[];

/* NULL if the design has no such source. */
const struct source_entry *source_by_name(const char *name);
bool source_is_usable(const struct source_entry *entry,
		      struct source_reason *why);

/* The options that @request asks for. */
uint32_t source_options_of(const struct source_request *request);
/* The first of @options, as the user wrote it. */
const char *source_option_name(uint32_t options);

#endif
