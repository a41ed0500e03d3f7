// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "replay/job.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/words.h"

/* With fewer repetitions than this for each, threads would finish unevenly. */
#define ROWS_PER_THREAD 16
#define PAGE 4096
/*
 * Where arrays start in a page. A load waits for a store to the same offset,
 * and two busy lines there can share a way of the first cache.
 */
#define DENSE_SKEW 2048
#define INDEX_SKEW 1088
#define TABLE_SKEW 3136

static const struct side *work_side(const struct job *job,
				    const struct job_side *side)
{
	return side == &job->from ? &job->work.from : &job->work.to;
}

static bool plan_sparse(struct job *job, struct job_side *side)
{
	const struct work *work = &job->work;
	const struct side *pattern = work_side(job, side);
	uint64_t largest = 0;
	int64_t travel, size;

	for (uint64_t j = 0; j < work->length; j++)
		largest = MAX(largest, side_element(pattern, j));
	if (__builtin_mul_overflow(llabs(pattern->delta), work->count - 1,
				   &travel) ||
	    __builtin_add_overflow(travel, largest + 1, &size) ||
	    __builtin_mul_overflow(size, work->element_size, &size))
		return false;
	side->data.size = size;
	side->origin = pattern->delta < 0 ? travel : 0;
	job->is_wide |= MAX(largest, pattern->table_length) > INT32_MAX;
	return true;
}

/* Threads that wrote the same dense row would measure the fight for it. */
static bool plan_dense(struct job *job, struct job_side *side)
{
	const struct work *work = &job->work;
	uint64_t size = MIN(work->wrap, work->count) * work->length *
			work->element_size;

	side->data.size = size;
	if (side == &job->from || job->threads == 1 || job->splits_pattern ||
	    work->wrap >= work->count || job->tuning.shared_dense)
		return true;
	size = roundup(size, PAGE);
	side->thread_stride = size / work->element_size;
	return !__builtin_mul_overflow(size, job->threads, &side->data.size);
}

static bool plan_side(struct job *job, struct job_side *side)
{
	return work_side(job, side)->index ? plan_sparse(job, side) :
					     plan_dense(job, side);
}

static void plan_indices(struct job *job, struct job_side *side)
{
	const struct side *pattern = work_side(job, side);

	if (job->is_wide || !pattern->index)
		return;
	side->index.size = job->work.length * sizeof(uint32_t);
	side->table.size = pattern->table_length * sizeof(uint32_t);
}

bool job_plan(struct job *job, const struct work *work,
	      const struct tuning *tuning, int threads, struct failure *failure)
{
	*job = (struct job){ .work = *work,
			     .tuning = *tuning,
			     .threads = threads };
	job->splits_pattern =
		work->count < (uint64_t)threads * ROWS_PER_THREAD &&
		work->length > work->count;
	job->tuning.atomic_writes &= work->to.index != NULL;
	if (job->tuning.atomic_writes && work->element_size > sizeof(uint64_t))
		return refuse(
			failure,
			"atomic writes have 8 bytes at most, not %u; lower element-size, or leave out --atomic-writes",
			work->element_size);
	if (work_bytes(work) == UINT64_MAX)
		return refuse(failure,
			      "the bytes that count %" PRIu64
			      " moves overflow; lower it",
			      work->count);
	if (!plan_side(job, &job->from) || !plan_side(job, &job->to))
		return refuse(
			failure,
			"the last index, pattern + delta * (count - 1), overflows; lower one of them");
	plan_indices(job, &job->from);
	plan_indices(job, &job->to);
	if (work->seed != NO_SEED &&
	    __builtin_mul_overflow(work->count, sizeof(uint64_t),
				   &job->order.size))
		return refuse(failure,
			      "count %" PRIu64
			      " overflows when shuffled; lower it",
			      work->count);
	return true;
}

static double side_memory(const struct job_side *side)
{
	return (double)side->data.size + side->index.size + side->table.size;
}

double job_memory(const struct job *job)
{
	double blocks = job->tuning.block_copy ?
				job->work.length * sizeof(struct block) :
				0;
	/* The check keeps three bits for each element that is written. */
	double check = 3.0 / 8 * job->to.data.size / job->work.element_size;

	return side_memory(&job->from) + side_memory(&job->to) +
	       job->order.size +
	       blocks * (job->splits_pattern ? 1 : job->threads) + check;
}

struct range job_rows(const struct job *job, int thread)
{
	if (job->splits_pattern)
		return (struct range){ 0, job->work.count };
	return range_part(job->work.count, thread, job->threads);
}

struct range job_columns(const struct job *job, int thread)
{
	if (job->splits_pattern)
		return range_part(job->work.length, thread, job->threads);
	return (struct range){ 0, job->work.length };
}

uint64_t job_row_start(const struct job *job, const struct job_side *side,
		       int thread, uint64_t i)
{
	const struct side *pattern = work_side(job, side);
	const uint64_t *order = (const uint64_t *)job->order.bytes;

	if (!pattern->index)
		return thread * side->thread_stride +
		       i % job->work.wrap * job->work.length;
	return side->origin + pattern->delta * (order ? order[i] : i);
}

/* Fisher and Yates, from the inside out. */
static void shuffle(uint64_t *order, uint64_t count, uint64_t seed)
{
	uint64_t stream = mix64(~seed);

	for (uint64_t i = 0; i < count; i++) {
		uint64_t other =
			(unsigned __int128)mix64(stream + i) * (i + 1) >> 64;

		order[i] = order[other];
		order[other] = i;
	}
}

static struct loop_side loop_side(const struct job *job,
				  const struct job_side *side, int thread)
{
	const struct side *pattern = work_side(job, side);
	uint64_t column = job_columns(job, thread).first;
	uint64_t size = job->work.element_size;
	struct loop_side result = { .base = side->data.bytes +
					    side->origin * size };

	if (!pattern->index) {
		result.base += (thread * side->thread_stride + column) * size;
		result.step = job->work.wrap > 1 ? job->work.length * size : 0;
		return result;
	}
	result.step = job->work.count > 1 ? pattern->delta * size : 0;
	if (job->is_wide) {
		result.index = pattern->index + column;
		result.table = pattern->table;
	} else {
		result.index = side->index.bytes + column * sizeof(uint32_t);
		result.table = side->table.bytes;
	}
	return result;
}

static void find_blocks(const struct job *job, int thread, struct loop *loop)
{
	const struct work *work = &job->work;
	uint64_t first = job_columns(job, thread).first,
		 size = work->element_size;
	struct block *block = NULL;

	loop->blocks = xcalloc(loop->length + 1, sizeof(*block));
	for (uint64_t j = 0; j < loop->length; j++) {
		uint64_t from =
			size * (work->from.index ?
					side_element(&work->from, first + j) :
					j);
		uint64_t to = size * (work->to.index ? side_element(&work->to,
								    first + j) :
						       j);

		if (!block || from != block->from + block->size ||
		    to != block->to + block->size) {
			block = &loop->blocks[loop->nr_blocks++];
			*block = (struct block){ from, to, 0 };
		}
		block->size += size;
	}
}

static void make_loop(const struct job *job, int thread, struct loop *loop)
{
	const struct work *work = &job->work;
	struct range rows = job_rows(job, thread);

	*loop = (struct loop){
		.kernel = work->kernel,
		.from = loop_side(job, &job->from, thread),
		.to = loop_side(job, &job->to, thread),
		.first = rows.first,
		.count = rows.count,
		.length = job_columns(job, thread).count,
		/* A single row has no step, and so need never go back. */
		.wrap = work->wrap > 1 ? work->wrap : work->count,
		.order = (const uint64_t *)job->order.bytes,
		.element_size = work->element_size,
		.is_wide = job->is_wide,
		.is_atomic = job->tuning.atomic_writes,
		.prefetch = job->tuning.prefetch,
		.prefetch_rows = howmany(job->tuning.prefetch, work->length),
	};
	if (job->tuning.block_copy)
		find_blocks(job, thread, loop);
}

static bool map_side(const struct job *job, struct job_side *side)
{
	bool huge = !job->tuning.small_pages;

	return array_map(&side->data,
			 work_side(job, side)->index ? 0 : DENSE_SKEW, huge) &&
	       array_map(&side->index, INDEX_SKEW, huge) &&
	       array_map(&side->table, TABLE_SKEW, huge);
}

bool job_open(struct job *job, struct failure *failure)
{
	if (!map_side(job, &job->from) || !map_side(job, &job->to) ||
	    !array_map(&job->order, 0, !job->tuning.small_pages))
		return refuse(
			failure,
			"cannot allocate %s: %s; lower count or delta, or free some memory",
			words_bytes(job_memory(job)).text, strerror(errno));
	if (job->order.bytes)
		shuffle((uint64_t *)job->order.bytes, job->work.count,
			job->work.seed);
	job->loops = xcalloc(job->threads, sizeof(*job->loops));
	for (int thread = 0; thread < job->threads; thread++)
		make_loop(job, thread, &job->loops[thread]);
	return true;
}

static void unmap_side(struct job_side *side)
{
	array_unmap(&side->data);
	array_unmap(&side->index);
	array_unmap(&side->table);
}

void job_close(struct job *job)
{
	for (int thread = 0; job->loops && thread < job->threads; thread++)
		free(job->loops[thread].blocks);
	free(job->loops);
	job->loops = NULL;
	unmap_side(&job->from);
	unmap_side(&job->to);
	array_unmap(&job->order);
}
