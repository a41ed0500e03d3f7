/* SPDX-License-Identifier: GPL-2.0 */
/* The sample model: what every source records and every analysis reads. */
#ifndef MEMSAMP_MODEL_H
#define MEMSAMP_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/* Enumerators are stored in files: append to them, never renumber. */

#define MST_WINDOW_MAX 65536
#define MST_CPU_UNKNOWN UINT32_MAX

enum mst_kind {
	MST_LOAD,
	MST_STORE,
};

enum mst_class {
	MST_CLASS_UNKNOWN,
	MST_CLASS_CONSTANT,
	MST_CLASS_STRIDED,
	MST_CLASS_IRREGULAR,
};

/* What a source can tell. */
enum mst_capability {
	MST_CAN_STORES = 1 << 0,
	MST_CAN_ORDER = 1 << 1, /* a window's accesses are consecutive */
	MST_CAN_TOTALS = 1 << 2,
	MST_CAN_LATENCY = 1 << 3,
	MST_CAN_LEVEL = 1 << 4,
};

enum mst_unit {
	MST_UNIT_UNKNOWN,
	MST_UNIT_ACCESSES,
	MST_UNIT_NANOSECONDS,
	MST_UNIT_EVENTS,
};

enum mst_origin {
	MST_ORIGIN_UNKNOWN,
	MST_ORIGIN_COUNTED,
	MST_ORIGIN_PMU,
	MST_ORIGIN_TIMED,
};

/* Why a window ended, or why the source could not look. */
enum mst_cause {
	MST_CAUSE_NONE, /* the window reached its length */
	MST_CAUSE_EXIT, /* the thread ended or called exec */
	MST_CAUSE_STOP, /* the recording ended */
	MST_CAUSE_SYSCALL,
	MST_CAUSE_SIGNAL,
	MST_CAUSE_GUARD, /* the thread left the guarded region */
	MST_CAUSE_JIT, /* generated, writable or patched code */
	MST_CAUSE_INSTRUCTION, /* one that cannot be translated */
	MST_CAUSE_RSEQ, /* a restartable sequence */
	MST_CAUSE_GS, /* the thread uses the GS segment itself */
	MST_CAUSE_SECCOMP,
	MST_CAUSE_SHADOW_STACK,
	MST_CAUSE_32BIT,
	MST_CAUSE_SETUID,
	MST_CAUSE_DEBUGGER, /* the target uses ptrace itself */
	MST_CAUSE_NO_ROOM, /* no memory, thread slot or right to set up */
	MST_CAUSE_ATTACH, /* ran before it could be reached safely */
	MST_CAUSE_REMAP, /* executable mappings changed */
};

/* Says how a recording was made. */
struct mst_info {
	const char *source;
	const char *mode; /* NULL where the source has only one */
	const char *host;
	const char *command;
	const char *guard; /* in words; NULL if everything was recorded */
	uint32_t capabilities; /* enum mst_capability */
	double ratio; /* requested share of accesses; 0 if none was */
	uint32_t window; /* requested length; 0 if none was */
	uint64_t seed;
	uint64_t start_ns; /* on the windows' clock, CLOCK_MONOTONIC */
	uint64_t start_unix_ns;
};

/* Consecutive accesses of one thread, as columns. */
struct mst_window {
	uint32_t host;
	uint32_t space; /* address space: new at fork and at exec */
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint64_t start_ns;
	uint64_t end_ns;
	enum mst_cause end;
	bool continues; /* no access lies between the thread's last and this */
	double weight; /* what the whole window stands for */
	enum mst_unit unit;
	enum mst_origin origin;
	double rate; /* share of accesses that was being sampled; 0: unknown */
	uint64_t period_ns; /* CPU time that a timed window stands for, or 0 */

	uint32_t count;
	const uint32_t *site;
	const uint64_t *addr;
};

enum mst_event_type {
	MST_EVENT_MAPPING,
	MST_EVENT_TOTALS,
	MST_EVENT_MARK,
	MST_EVENT_LOSS,
	MST_EVENT_UNSEEN,
};

enum mst_protection {
	MST_PROT_READ = 1 << 0,
	MST_PROT_WRITE = 1 << 1,
	MST_PROT_EXEC = 1 << 2,
	MST_PROT_SHARED = 1 << 3,
};

/* Replaces whatever the space had at these addresses. */
struct mst_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t protection; /* enum mst_protection */
	const char *path; /* empty for anonymous memory */
};

/* What a thread did, inside the guards, since its last such event. */
struct mst_totals {
	uint64_t accesses;
	enum mst_origin origin;
};

struct mst_mark {
	bool begin;
};

struct mst_loss {
	uint64_t records;
	uint64_t windows;
};

/* Execution that neither windows nor totals cover. Such events add up. */
struct mst_unseen {
	enum mst_cause cause;
	uint64_t count;
	uint64_t ns; /* 0 where the time is not known */
};

struct mst_event {
	enum mst_event_type type;
	uint32_t host;
	uint32_t space;
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	union {
		struct mst_mapping mapping;
		struct mst_totals totals;
		struct mst_mark mark;
		struct mst_loss loss;
		struct mst_unseen unseen;
	};
};

#endif
