// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "replay/contents.h"
#include "util/alloc.h"
#include "util/map.h"

#define WORD sizeof(uint64_t)
/* Up to one access in so many bytes, walking beats filling the whole array. */
#define SPARSE_BYTES 256

/* No byte of it is 0, so none passes for a byte that was never written. */
static uint64_t source_word(uint64_t position)
{
	return mix64(position) | UINT64_C(0x0101010101010101);
}

/* A mapping ends on a whole word, even if its array does not. */
static void fill_words(const struct job *job, const struct job_side *side,
		       struct range words)
{
	uint64_t *word = (uint64_t *)side->data.bytes;

	if (side == &job->to) {
		memset(word + words.first, 0, words.count * WORD);
		return;
	}
	for (uint64_t n = words.first; n < words.first + words.count; n++)
		word[n] = source_word(n);
}

static void fill_accessed(const struct job *job, const struct job_side *side,
			  const struct side *pattern, int thread)
{
	struct range rows = job_rows(job, thread),
		     columns = job_columns(job, thread);
	uint64_t size = job->work.element_size;

	for (uint64_t i = rows.first; i < rows.first + rows.count; i++) {
		uint64_t row = job_row_start(job, side, thread, i);

		for (uint64_t j = columns.first;
		     j < columns.first + columns.count; j++)
			fill_words(job, side,
				   (struct range){
					   (row + side_element(pattern, j)) *
						   size / WORD,
					   howmany(size, WORD) });
	}
}

static void fill(const struct job *job, const struct job_side *side,
		 const struct side *pattern, int thread)
{
	int part = pattern->delta < 0 ? job->threads - 1 - thread : thread;

	if (job->work.length * job->work.count < side->data.size / SPARSE_BYTES)
		fill_accessed(job, side, pattern, thread);
	else
		fill_words(job, side,
			   range_part(howmany(side->data.size, WORD), part,
				      job->threads));
}

static void narrow(const struct job *job, const struct array *array,
		   const uint64_t *wide, int thread)
{
	struct range part = range_part(array->size / sizeof(uint32_t), thread,
				       job->threads);
	uint32_t *index = (uint32_t *)array->bytes;

	for (uint64_t j = part.first; j < part.first + part.count; j++)
		index[j] = wide[j];
}

void contents_fill_source(const struct job *job, int thread)
{
	const struct work *work = &job->work;

	narrow(job, &job->from.index, work->from.index, thread);
	narrow(job, &job->from.table, work->from.table, thread);
	narrow(job, &job->to.index, work->to.index, thread);
	narrow(job, &job->to.table, work->to.table, thread);
	fill(job, &job->from, &work->from, thread);
}

void contents_clear_target(const struct job *job, int thread)
{
	fill(job, &job->to, &job->work.to, thread);
}

/* Bitmaps over the target's elements. */
struct audit {
	const struct job *job;
	uint64_t *settled; /* this thread writes it again later; may be NULL */
	uint64_t *right; /* it holds what some thread left there */
	uint64_t *doubted; /* it differs from what some thread left there */
	size_t compared; /* bytes of each */
	uint64_t lowest; /* of those that this thread wrote */
	uint64_t highest;
};

static bool test_and_set(uint64_t *bitmap, uint64_t n)
{
	uint64_t bit = UINT64_C(1) << n % 64, old = bitmap[n / 64];

	if (old & bit)
		return true;
	bitmap[n / 64] = old | bit;
	return false;
}

static void audit_write(struct audit *audit, uint64_t to, uint64_t from)
{
	const struct job *job = audit->job;
	const char *target = job->to.data.bytes + to * job->work.element_size;
	const char *source =
		job->from.data.bytes + from * job->work.element_size;
	bool differs = audit->compared == WORD ?
			       memcmp(target, source, WORD) != 0 :
			       memcmp(target, source, audit->compared) != 0;

	test_and_set(differs ? audit->doubted : audit->right, to);
	audit->lowest = MIN(audit->lowest, to);
	audit->highest = MAX(audit->highest, to);
}

/* Backwards, so that the first write met is the one that must stand. */
static void audit_thread(struct audit *audit, int thread)
{
	const struct job *job = audit->job;
	const struct work *work = &job->work;
	struct range rows = job_rows(job, thread),
		     columns = job_columns(job, thread);
	uint64_t end = rows.first + rows.count;

	if (!work->to.index)
		rows.first = end - MIN(rows.count, work->wrap);
	audit->lowest = UINT64_MAX;
	audit->highest = 0;
	for (uint64_t i = end; i-- > rows.first;) {
		uint64_t to_row = job_row_start(job, &job->to, thread, i);
		uint64_t from_row = job_row_start(job, &job->from, thread, i);

		for (uint64_t j = columns.first + columns.count;
		     j-- > columns.first;) {
			uint64_t to = to_row + side_element(&work->to, j);

			if (!audit->settled ||
			    !test_and_set(audit->settled, to))
				audit_write(audit, to,
					    from_row + side_element(&work->from,
								    j));
		}
	}
	if (audit->settled && thread + 1 < job->threads &&
	    audit->lowest <= audit->highest)
		memset(audit->settled + audit->lowest / 64, 0,
		       (audit->highest / 64 - audit->lowest / 64 + 1) * WORD);
}

bool contents_check(const struct job *job, bool is_ordered,
		    struct failure *failure)
{
	size_t size = job->work.element_size;
	size_t words = howmany(job->to.data.size / size, 64), n = 0;
	struct audit audit = {
		.job = job,
		.settled = is_ordered ? xcalloc(words, WORD) : NULL,
		.right = xcalloc(words, WORD),
		.doubted = xcalloc(words, WORD),
		/* Racing writers may each leave a part of a long element. */
		.compared = is_ordered && job->threads == 1 ? size :
							      MIN(size, WORD),
	};

	for (int thread = 0; thread < job->threads; thread++)
		audit_thread(&audit, thread);
	while (n < words &&
	       !(audit.doubted[n] && audit.doubted[n] & ~audit.right[n]))
		n++;
	if (n < words)
		failure_set(
			failure,
			"element %zu of the result differs from a plain loop's, so there is no figure; try --simd scalar, and report this",
			64 * n + __builtin_ctzll(audit.doubted[n] &
						 ~audit.right[n]));
	free(audit.settled);
	free(audit.right);
	free(audit.doubted);
	return n == words;
}
