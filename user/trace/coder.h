/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves the fields of a record to bytes or from them. One function lists a
 * record's fields for both directions, so the two cannot drift apart.
 */
#ifndef TRACE_CODER_H
#define TRACE_CODER_H

#include "trace/bytes.h"

#define TEXT_CACHE_SIZE 1024

/* Allocations that are freed together. All zero is an empty one. */
struct pool {
	struct pool_block *last;
	uint64_t size; /* of all its allocations */
};

/* Returns zeroed memory, or NULL. */
void *pool_alloc(struct pool *pool, size_t size);
void pool_free(struct pool *pool);

/* How many of each have been defined. */
struct id_counts {
	uint32_t modules;
	uint32_t sites;
	uint32_t code_blocks;
};

struct coder {
	const struct id_counts *defined;
	int error; /* the first: -EINVAL for a bad value, or -ENOMEM */

	/* To write: */
	struct buffer *out;
	struct buffer *text_out;
	uint32_t *text_cache; /* offsets of recent strings, by hash */

	/* To read, with out NULL: */
	struct cursor in;
	struct cursor text_in;
	struct pool *pool; /* for lists */
};

static inline bool coder_reads(const struct coder *coder)
{
	return !coder->out;
}

/* False where an older file's record ends, before fields that were added. */
static inline bool coder_has_more(const struct coder *coder)
{
	return !coder_reads(coder) || cursor_left(&coder->in);
}

void code_require(struct coder *coder, bool condition);

void code_u64(struct coder *coder, uint64_t *value);
void code_u32(struct coder *coder, uint32_t *value);
void code_bool(struct coder *coder, bool *value);
/* As the difference from @base. */
void code_delta64(struct coder *coder, uint64_t *value, uint64_t base);
void code_delta32(struct coder *coder, uint32_t *value, uint32_t base);
void code_real(struct coder *coder, double *value, double base);
/* An id below @count, or MST_NO_ID. */
void code_optional_id(struct coder *coder, uint32_t *id, uint32_t count);
/* A string or NULL. */
void code_text(struct coder *coder, const char **text);

/*
 * The elements of a list, for the caller to code one by one while there is no
 * error: @items when writing, where they are not changed, or else new ones.
 */
void *code_list(struct coder *coder, const void *items, uint64_t count,
		size_t item_size);
/* @count numbers, each below @limit. */
void code_u32s(struct coder *coder, const uint32_t **values, uint32_t count,
	       uint64_t limit);

#endif
