/* SPDX-License-Identifier: GPL-2.0 */
/* Work that is laid out in arrays and shared among threads. */
#ifndef REPLAY_JOB_H
#define REPLAY_JOB_H

#include "replay/memory.h"
#include "replay/work.h"

struct tuning {
	const char *simd; /* the name of a variant, or NULL for the fastest */
	unsigned int prefetch;
	bool block_copy;
	bool atomic_writes;
	bool fence;
	bool shared_dense;
	bool small_pages;
};

struct job_side {
	struct array data;
	struct array index; /* the narrow copies */
	struct array table;
	uint64_t origin; /* the element at which row 0 starts */
	uint64_t
		thread_stride; /* between the threads' own dense arrays, or 0 */
};

struct job {
	struct work work;
	struct tuning tuning;
	int threads;
	bool splits_pattern; /* among the threads, and not the repetitions */
	bool is_wide;
	struct job_side from;
	struct job_side to;
	struct array order;
	struct loop *loops; /* one for each thread */
};

/* Sizes the arrays, and allocates nothing. */
bool job_plan(struct job *job, const struct work *work,
	      const struct tuning *tuning, int threads,
	      struct failure *failure);
/* What a planned job will take. */
double job_memory(const struct job *job);

/* Maps the arrays, which the threads are to touch first. */
bool job_open(struct job *job, struct failure *failure);
void job_close(struct job *job);

/* The repetitions and the part of the pattern that fall to a thread. */
struct range job_rows(const struct job *job, int thread);
struct range job_columns(const struct job *job, int thread);
/* The element at which repetition @i of a thread has its row. */
uint64_t job_row_start(const struct job *job, const struct job_side *side,
		       int thread, uint64_t i);

#endif
