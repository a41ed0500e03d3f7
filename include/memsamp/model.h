/* SPDX-License-Identifier: GPL-2.0 */
/* The sample model: what every source records and every analysis reads. */
#ifndef MEMSAMP_MODEL_H
#define MEMSAMP_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Enumerators are stored in files: append to them, never renumber. Structures
 * grow at their end, but for those marked "fixed", which are held in arrays.
 * Modules, sites and code blocks each count from 0, in order of definition.
 */

#define MST_WINDOW_MAX 65536
#define MST_CPU_UNKNOWN UINT32_MAX
#define MST_NO_ID UINT32_MAX /* where a module or a site is optional */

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
	/* What a file that 'msctl merge' wrote holds. */
	MST_HOLDS_RECORDINGS = 1 << 5, /* several, one after another */
	MST_HOLDS_SUMS = 1 << 6, /* in place of windows: it is a summary */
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
	MST_CAUSE_SWITCH, /* the thread left its CPU */
	MST_CAUSE_LOST, /* the hardware dropped what came next */
};

/* The mode of a trace that was recorded on a software model of the hardware. */
#define MST_MODE_MODEL "model"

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

/* An executable or a library. */
struct mst_module {
	const char *path;
	const uint8_t *build_id;
	uint32_t build_id_size; /* 0 if it has none */
};

/* A place in the source, with NULL or 0 for what is not known. Fixed. */
struct mst_frame {
	const char *function;
	const char *file;
	uint32_t line;
};

/* A static access, or the place of a call in a stack or an allocation. */
/* Its order is released. NOLINTNEXTLINE(*.performance.Padding) */
struct mst_site {
	uint32_t module; /* or MST_NO_ID */
	uint64_t offset; /* of the instruction in the module's file */
	uint64_t ip;
	uint32_t size; /* bytes; 0 if unknown or not an access */
	enum mst_kind kind;
	enum mst_class static_class;
	const char *function; /* the innermost, where code was inlined */
	const char *file;
	uint32_t line;
	/* The calls that were inlined, from the innermost outwards. */
	uint32_t nr_callers;
	const struct mst_frame *callers;
	uint32_t implied_loads; /* constant loads that a proxy stands for */
	const char
		*field; /* "type.member", where the code proves it; or NULL */
	uint32_t column; /* in the line, of an allocating call; or 0 */
};

/* Register sets have one bit for each DWARF register number. Fixed. */
struct mst_instruction {
	uint32_t length;
	uint32_t nr_sites; /* how many of its block's sites belong to it */
	uint64_t uses[2];
	uint64_t address_uses[2]; /* those of the uses that form an address */
	uint64_t defines[2];
};

/* What the last instruction of a code block is. */
enum mst_ending {
	MST_ENDING_UNKNOWN,
	MST_ENDING_NEXT, /* no transfer: the code runs on */
	MST_ENDING_BRANCH, /* a conditional one */
	MST_ENDING_JUMP,
	MST_ENDING_CALL,
	MST_ENDING_RETURN,
};

/* Straight-line code. */
struct mst_code_block {
	uint32_t module; /* or MST_NO_ID */
	uint64_t offset;
	uint64_t ip;
	uint32_t nr_instructions;
	uint32_t nr_sites;
	uint32_t nr_successors;
	const struct mst_instruction *instructions;
	const uint32_t *sites; /* in program order */
	const uint64_t *successors; /* known targets, as offsets in the file */
	enum mst_ending ending;
	/* The innermost places of its first and last instructions. */
	struct mst_frame first;
	struct mst_frame last;
};

/* Where an access was served. */
enum mst_level {
	MST_LEVEL_UNKNOWN,
	MST_LEVEL_L1,
	MST_LEVEL_LFB,
	MST_LEVEL_L2,
	MST_LEVEL_L3,
	MST_LEVEL_DRAM,
	MST_LEVEL_REMOTE,
};

/* What else hardware saw of a sample. With neither bit of a pair: unknown. */
enum mst_outcome {
	MST_OUTCOME_TLB_HIT = 1 << 0,
	MST_OUTCOME_TLB_MISS = 1 << 1,
	MST_OUTCOME_TAKEN = 1 << 2,
	MST_OUTCOME_NOT_TAKEN = 1 << 3,
	MST_OUTCOME_PREDICTED = 1 << 4,
	MST_OUTCOME_MISPREDICTED = 1 << 5,
};

/* Consecutive accesses of one thread, as columns. A point has one access. */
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

	/* Optional columns: NULL, or one value for each access. */
	const uint32_t *size; /* replaces the site's */
	const uint32_t *latency; /* cycles */
	const uint32_t *level; /* enum mst_level */
	const uint32_t *outcome; /* enum mst_outcome */

	uint32_t path_length;
	uint32_t stack_depth;
	/* Branch outcomes, as the code blocks that ran, in order. */
	const uint32_t *path;
	/* Sites of the calls that led to the first access, innermost first. */
	const uint32_t *stack;
};

enum mst_hash {
	MST_HASH_UNKNOWN,
	MST_HASH_CRC32C, /* of the 64-bit block number, starting from the seed */
	MST_HASH_CRC32C_LOW, /* likewise, of its low 32 bits */
};

/* All of a thread's accesses to the blocks whose hash is in the lowest part. */
struct mst_hashed {
	enum mst_hash hash;
	uint64_t seed;
	uint32_t block_size;
	double rate; /* that part, as a share of all hash values */
	const struct mst_window *accesses; /* in order, but not consecutive */
};

enum mst_event_type {
	MST_EVENT_MAPPING,
	MST_EVENT_TOTALS,
	MST_EVENT_MARK,
	MST_EVENT_LOSS,
	MST_EVENT_UNSEEN,
	MST_EVENT_RESIDENT,
	MST_EVENT_ALLOCATION,
	MST_EVENT_ALLOCATION_TOTALS,
	MST_EVENT_PROCESS,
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
	enum mst_origin origin; /* unknown: from time, at an assumed speed */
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

/* How much of a range of addresses was in memory. */
struct mst_resident {
	uint64_t start;
	uint64_t end;
	uint64_t bytes;
};

enum mst_storage {
	MST_STORAGE_HEAP,
	MST_STORAGE_STATIC,
	MST_STORAGE_STACK,
	MST_STORAGE_MMAP,
};

/*
 * A node of a type's tree. The first is the type, and each is followed by its
 * members, with theirs. Fixed.
 */
struct mst_field {
	const char *name; /* NULL if it is anonymous */
	uint64_t offset; /* in one element of its parent */
	uint64_t size; /* 0 for an array with no bound */
	uint64_t element_size; /* 0 unless it is an array */
	uint32_t nr_descendants;
};

/* An object that a sample touched. It lives from the event's time. */
struct mst_allocation {
	enum mst_storage storage;
	uint64_t start;
	uint64_t bytes;
	uint64_t freed_ns; /* 0: until another takes its addresses */
	uint32_t site; /* or MST_NO_ID */
	uint32_t
		caller; /* the site that called the site's function, likewise */
	const char *name; /* NULL if it has none */
	const char *declared; /* "file:line" of a variable, or NULL */
	uint32_t nr_fields; /* 0 unless it holds structures of a known type */
	const struct mst_field *fields;
	/* It begins at this access of the thread's next window. */
	uint32_t first_access;
};

/* What a site allocated, touched or not, since its last such event. */
struct mst_allocation_totals {
	uint32_t site;
	uint32_t caller;
	uint64_t count;
	uint64_t bytes;
};

/* Names the event's host and address space. */
struct mst_process {
	const char *host;
	const char *command;
	uint32_t parent_pid;
	uint32_t rank; /* in an MPI or Slurm job, or MST_NO_ID */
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
		struct mst_resident resident;
		struct mst_allocation allocation;
		struct mst_allocation_totals allocation_totals;
		struct mst_process process;
	};
};

enum mst_cell_type {
	MST_CELL_NULL,
	MST_CELL_UNSIGNED,
	MST_CELL_SIGNED,
	MST_CELL_REAL,
	MST_CELL_TEXT,
};

/* Fixed. */
struct mst_cell {
	enum mst_cell_type type;
	union {
		uint64_t u;
		int64_t i;
		double real;
		const char *text;
	};
};

/* What a summary holds in place of windows. */
struct mst_table {
	const char *name;
	uint32_t host;
	uint32_t space;
	uint32_t nr_columns;
	uint32_t nr_rows;
	const char *const *columns;
	const struct mst_cell *cells; /* row by row */
};

#endif
