// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include <memsamp/model.h>

#include "trace/coder.h"
#include "trace/format.h"

#define VARINT32_MAX 5

struct pool_block {
	struct pool_block *before;
	uint64_t bytes[];
};

void *pool_alloc(struct pool *pool, size_t size)
{
	struct pool_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return NULL;
	block->before = pool->last;
	pool->last = block;
	pool->size += sizeof(*block) + size;
	return block->bytes;
}

void pool_free(struct pool *pool)
{
	while (pool->last) {
		struct pool_block *block = pool->last;

		pool->last = block->before;
		free(block);
	}
	pool->size = 0;
}

static void fail(struct coder *coder, int error)
{
	if (!coder->error)
		coder->error = error;
}

void code_require(struct coder *coder, bool condition)
{
	if (!condition)
		fail(coder, -EINVAL);
}

/* Returns @value when writing, and what the file has when reading. */
static uint64_t exchange(struct coder *coder, uint64_t value)
{
	if (coder_reads(coder)) {
		value = cursor_varint(&coder->in);
		code_require(coder, !coder->in.failed);
	} else {
		buffer_put_varint(coder->out, value);
	}
	return value;
}

void code_u64(struct coder *coder, uint64_t *value)
{
	uint64_t coded = exchange(coder, *value);

	if (coder_reads(coder))
		*value = coded;
}

void code_u32(struct coder *coder, uint32_t *value)
{
	uint64_t coded = exchange(coder, *value);

	code_require(coder, coded <= UINT32_MAX);
	if (coder_reads(coder))
		*value = coded;
}

void code_bool(struct coder *coder, bool *value)
{
	uint64_t coded = exchange(coder, *value);

	if (coder_reads(coder))
		*value = coded;
}

void code_delta64(struct coder *coder, uint64_t *value, uint64_t base)
{
	uint64_t coded = exchange(coder, zigzag(*value - base));

	if (coder_reads(coder))
		*value = base + unzigzag(coded);
}

void code_delta32(struct coder *coder, uint32_t *value, uint32_t base)
{
	uint64_t wide = *value;

	code_delta64(coder, &wide, base);
	code_require(coder, wide <= UINT32_MAX);
	if (coder_reads(coder))
		*value = wide;
}

static uint64_t bits_of(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/* Round numbers end in zero bytes, which the swap turns into a short varint. */
void code_real(struct coder *coder, double *value, double base)
{
	uint64_t bits = __builtin_bswap64(bits_of(*value) ^ bits_of(base));

	bits = __builtin_bswap64(exchange(coder, bits)) ^ bits_of(base);
	if (coder_reads(coder))
		memcpy(value, &bits, sizeof(bits));
}

void code_optional_id(struct coder *coder, uint32_t *id, uint32_t count)
{
	uint64_t coded = exchange(coder, *id == MST_NO_ID ? 0 : *id + 1);

	code_require(coder, coded <= count);
	if (coder_reads(coder))
		*id = coded ? coded - 1 : MST_NO_ID;
}

/* Returns the offset of @text in the text section, adding it if need be. */
static size_t intern(struct coder *coder, const char *text)
{
	struct buffer *section = coder->text_out;
	size_t length = strlen(text);
	uint32_t hash = 0;
	uint32_t *offset;

	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + (uint8_t)text[i];
	offset = &coder->text_cache[hash % TEXT_CACHE_SIZE];
	if (*offset >= section->size ||
	    strcmp((const char *)section->data + *offset, text) != 0) {
		*offset = section->size;
		buffer_put(section, text, length + 1);
	}
	return *offset;
}

void code_text(struct coder *coder, const char **text)
{
	uint64_t coded;

	if (!coder_reads(coder)) {
		exchange(coder, *text ? intern(coder, *text) + 1 : 0);
		return;
	}
	coded = exchange(coder, 0);
	code_require(coder, coded <= cursor_left(&coder->text_in));
	*text = coded && !coder->error ?
			(const char *)coder->text_in.at + coded - 1 :
			NULL;
}

void *code_list(struct coder *coder, const void *items, uint64_t count,
		size_t item_size)
{
	void *list;

	code_require(coder, count <= LIST_MAX);
	if (!coder_reads(coder)) {
		code_require(coder, items || !count);
		return (void *)items;
	}
	/* Each item takes a byte or more, so no count buys much memory. */
	code_require(coder, count <= cursor_left(&coder->in));
	if (coder->error || !count)
		return NULL;
	list = pool_alloc(coder->pool, count * item_size);
	if (!list)
		fail(coder, -ENOMEM);
	return list;
}

/* A path has an entry for every few accesses, so this has to be quick. */
static void read_u32s(struct coder *coder, uint32_t *list, uint32_t count,
		      uint64_t limit)
{
	const uint8_t *at = coder->in.at, *end = coder->in.end;
	uint64_t most = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t value;

		if (end - at >= 2 && (at[0] & at[1]) < 0x80) {
			unsigned int more = at[0] >> 7;

			value = (at[0] & 0x7f) | (at[1] << 7 & -more);
			at += 1 + more;
		} else {
			coder->in.at = at;
			value = cursor_varint(&coder->in);
			at = coder->in.at;
		}
		list[i] = value;
		most = value > most ? value : most;
	}
	coder->in.at = at;
	code_require(coder, !coder->in.failed && most < limit);
}

/* Most ids take one byte or two, in no order that a branch could predict. */
static void write_u32s(struct coder *coder, const uint32_t *list,
		       uint32_t count, uint64_t limit)
{
	uint8_t *at = buffer_reserve(coder->out, (size_t)count * VARINT32_MAX);
	uint32_t most = 0;

	if (!at)
		return;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t value = list[i], more = value >= 0x80;

		most = value > most ? value : most;
		if (value >= 0x80 * 0x80) {
			at = store_varint(at, value);
			continue;
		}
		store_le16(at, (value & 0x7f) | more << 7 | value >> 7 << 8);
		at += 1 + more;
	}
	coder->out->size = at - coder->out->data;
	code_require(coder, most < limit);
}

void code_u32s(struct coder *coder, const uint32_t **values, uint32_t count,
	       uint64_t limit)
{
	uint32_t *list = code_list(coder, *values, count, sizeof(*list));

	*values = list;
	if (!list || !count || coder->error)
		return;
	if (coder_reads(coder))
		read_u32s(coder, list, count, limit);
	else
		write_u32s(coder, list, count, limit);
}
