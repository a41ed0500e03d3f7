// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "trace/accesses.h"
#include "trace/chunk.h"
#include "trace/records.h"
#include "trace/writer.h"

/* Raw bytes at which a chunk ends: about a million accesses. */
#define CHUNK_TARGET (3u << 20)

/* A chunk that is being filled. */
struct draft {
	enum chunk_type type;
	struct buffer sections[NR_SECTIONS];
	uint32_t text_cache[TEXT_CACHE_SIZE];
	size_t text_kept; /* what whole records have added to the text */
};

struct mst_writer {
	int fd;
	int error;
	uint64_t size;
	ZSTD_CCtx *zstd;
	struct buffer record;
	struct buffer output;
	struct id_counts defined;

	struct draft definitions;
	struct mst_site last_site;

	struct draft data;
	struct mst_window last_window;
	struct predictor predictor;
	struct index_entry span;

	struct draft index;
};

static const struct index_entry empty_span = { .first_ns = UINT64_MAX };

static size_t draft_size(const struct draft *draft)
{
	size_t size = 0;

	for (int i = 0; i < NR_SECTIONS; i++)
		size += draft->sections[i].size;
	return size;
}

static void draft_free(struct draft *draft)
{
	for (int i = 0; i < NR_SECTIONS; i++)
		buffer_free(&draft->sections[i]);
}

static int fail(struct mst_writer *writer, int error)
{
	if (!writer->error)
		writer->error = error;
	return writer->error;
}

static int write_output(struct mst_writer *writer)
{
	const uint8_t *at = writer->output.data;
	size_t left = writer->output.size;

	if (writer->output.failed)
		return fail(writer, -ENOMEM);
	while (left && !writer->error) {
		ssize_t done = write(writer->fd, at, left);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return fail(writer, done ? -errno : -EIO);
		writer->size += done;
		at += done;
		left -= done;
	}
	writer->output.size = 0;
	return writer->error;
}

static int write_draft(struct mst_writer *writer, struct draft *draft)
{
	if (writer->error || !draft_size(draft))
		return writer->error;
	fail(writer, chunk_pack(writer->zstd, draft->type, draft->sections,
				&writer->output));
	for (int i = 0; i < NR_SECTIONS; i++)
		draft->sections[i].size = 0;
	draft->text_kept = 0;
	return write_output(writer);
}

static struct coder begin_record(struct mst_writer *writer, struct draft *draft)
{
	writer->record.size = 0;
	return (struct coder){
		.defined = &writer->defined,
		.error = writer->error,
		.out = &writer->record,
		.text_out = &draft->sections[SECTION_TEXT],
		.text_cache = draft->text_cache,
	};
}

/* Adds the record to @draft, or leaves no trace of one that is refused. */
static int end_record(struct mst_writer *writer, struct draft *draft,
		      enum record_tag tag, struct coder *coder)
{
	struct buffer *records = &draft->sections[SECTION_RECORDS];
	struct buffer *text = &draft->sections[SECTION_TEXT];
	const struct buffer *record = &writer->record;

	code_require(coder, record->size + text->size - draft->text_kept <=
				    RECORD_MAX);
	if (coder->error) {
		text->size = draft->text_kept;
		return coder->error;
	}
	draft->text_kept = text->size;
	buffer_put_varint(records, tag);
	buffer_put_varint(records, record->size);
	buffer_put(records, record->data, record->size);
	if (record->failed || records->failed || text->failed)
		return fail(writer, -ENOMEM);
	return 0;
}

static int write_definitions(struct mst_writer *writer)
{
	writer->last_site = (struct mst_site){ 0 };
	return write_draft(writer, &writer->definitions);
}

static void add_index_entry(struct mst_writer *writer)
{
	struct coder coder = begin_record(writer, &writer->index);

	/* An index may leave chunks out, and must itself fit in one. */
	if (draft_size(&writer->index) >= RECORD_MAX ||
	    writer->span.first_ns > writer->span.last_ns)
		return;
	writer->span.offset = writer->size;
	code_index_entry(&coder, &writer->span);
	end_record(writer, &writer->index, TAG_INDEX_ENTRY, &coder);
}

int mst_writer_flush(struct mst_writer *writer)
{
	if (write_definitions(writer) || !draft_size(&writer->data))
		return writer->error;
	add_index_entry(writer);
	writer->span = empty_span;
	writer->last_window = (struct mst_window){ 0 };
	memset(&writer->predictor, 0, sizeof(writer->predictor));
	return write_draft(writer, &writer->data);
}

static int end_definition(struct mst_writer *writer, enum record_tag tag,
			  struct coder *coder, uint32_t *count)
{
	int error;

	code_require(coder, *count < IDS_MAX);
	error = end_record(writer, &writer->definitions, tag, coder);
	if (error)
		return error;
	++*count;
	if (draft_size(&writer->definitions) >= CHUNK_TARGET)
		return write_definitions(writer);
	return 0;
}

int mst_writer_add_module(struct mst_writer *writer,
			  const struct mst_module *module)
{
	struct coder coder = begin_record(writer, &writer->definitions);
	struct mst_module copy = *module;

	code_module(&coder, &copy);
	return end_definition(writer, TAG_MODULE, &coder,
			      &writer->defined.modules);
}

int mst_writer_add_site(struct mst_writer *writer, const struct mst_site *site)
{
	struct coder coder = begin_record(writer, &writer->definitions);
	struct mst_site copy = *site;
	int error;

	code_site(&coder, &copy, &writer->last_site);
	error = end_definition(writer, TAG_SITE, &coder,
			       &writer->defined.sites);
	if (error)
		return error;
	if (draft_size(&writer->definitions))
		writer->last_site = copy;
	return 0;
}

int mst_writer_add_code_block(struct mst_writer *writer,
			      const struct mst_code_block *block)
{
	struct coder coder = begin_record(writer, &writer->definitions);
	struct mst_code_block copy = *block;

	code_code_block(&coder, &copy);
	return end_definition(writer, TAG_CODE_BLOCK, &coder,
			      &writer->defined.code_blocks);
}

static void extend_span(struct index_entry *span, uint64_t ns)
{
	if (ns < span->first_ns)
		span->first_ns = ns;
	if (ns > span->last_ns)
		span->last_ns = ns;
}

static int end_data(struct mst_writer *writer, enum record_tag tag,
		    struct coder *coder)
{
	int error = end_record(writer, &writer->data, tag, coder);

	if (error || draft_size(&writer->data) < CHUNK_TARGET)
		return error;
	return mst_writer_flush(writer);
}

static int add_accesses(struct mst_writer *writer, enum record_tag tag,
			struct coder *coder, const struct mst_window *window)
{
	struct mst_window copy = *window;
	int error;

	/* Its lists are too short for RECORD_MAX to refuse it afterwards. */
	code_window(coder, &copy, &writer->last_window);
	code_require(coder, sites_are_below(window->site, window->count,
					    writer->defined.sites));
	if (coder->error)
		return coder->error;
	error = accesses_encode(&writer->predictor, writer->data.sections,
				window->site, window->addr, window->count);
	if (error)
		return fail(writer, error);
	writer->last_window = copy;
	extend_span(&writer->span, window->start_ns);
	extend_span(&writer->span, window->end_ns);
	return end_data(writer, tag, coder);
}

int mst_writer_add_window(struct mst_writer *writer,
			  const struct mst_window *window)
{
	struct coder coder = begin_record(writer, &writer->data);

	return add_accesses(writer, TAG_WINDOW, &coder, window);
}

int mst_writer_add_hashed(struct mst_writer *writer,
			  const struct mst_hashed *hashed)
{
	struct coder coder = begin_record(writer, &writer->data);
	struct mst_hashed copy = *hashed;

	code_hashed(&coder, &copy);
	return add_accesses(writer, TAG_HASHED, &coder, hashed->accesses);
}

int mst_writer_add_event(struct mst_writer *writer,
			 const struct mst_event *event)
{
	struct coder coder = begin_record(writer, &writer->data);
	struct mst_event copy = *event;

	code_require(&coder, code_event(&coder, &copy));
	extend_span(&writer->span, event->time_ns);
	return end_data(writer, TAG_EVENT, &coder);
}

int mst_writer_add_table(struct mst_writer *writer,
			 const struct mst_table *table)
{
	struct coder coder = begin_record(writer, &writer->data);
	struct mst_table copy = *table;

	code_table(&coder, &copy);
	/* A table speaks of the whole run, so no seek may pass over it. */
	extend_span(&writer->span, 0);
	extend_span(&writer->span, UINT64_MAX);
	return end_data(writer, TAG_TABLE, &coder);
}

uint64_t mst_writer_size(const struct mst_writer *writer)
{
	return writer->size;
}

static void writer_free(struct mst_writer *writer)
{
	draft_free(&writer->definitions);
	draft_free(&writer->data);
	draft_free(&writer->index);
	buffer_free(&writer->record);
	buffer_free(&writer->output);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}

int mst_writer_set_info(struct mst_writer *writer, const struct mst_info *info)
{
	struct draft draft = { .type = CHUNK_INFO };
	struct coder coder = begin_record(writer, &draft);
	struct mst_info copy = *info;
	int error;

	code_info(&coder, &copy);
	error = end_record(writer, &draft, TAG_INFO, &coder);
	if (!error)
		error = write_draft(writer, &draft);
	draft_free(&draft);
	return error;
}

static int write_head(struct mst_writer *writer, const struct mst_info *info)
{
	uint8_t header[HEADER_SIZE];

	file_header_store(header);
	buffer_put(&writer->output, header, sizeof(header));
	return mst_writer_set_info(writer, info);
}

int mst_writer_open(int fd, const struct mst_info *info,
		    struct mst_writer **writer)
{
	struct mst_writer *new = calloc(1, sizeof(*new));
	int error;

	*writer = NULL;
	if (!new)
		return -ENOMEM;
	new->fd = fd;
	new->definitions.type = CHUNK_DEFINITIONS;
	new->data.type = CHUNK_DATA;
	new->index.type = CHUNK_INDEX;
	new->span = empty_span;
	new->zstd = chunk_compressor_new();
	error = new->zstd ? write_head(new, info) : -ENOMEM;
	if (error)
		writer_free(new);
	else
		*writer = new;
	return error;
}

int mst_writer_close_cut(struct mst_writer *writer)
{
	int error = mst_writer_flush(writer);

	writer_free(writer);
	return error;
}

int mst_writer_close(struct mst_writer *writer)
{
	struct chunk_header end = { .type = CHUNK_END };
	uint8_t header[HEADER_SIZE];
	uint64_t index_offset;
	int error;

	mst_writer_flush(writer);
	index_offset = writer->size;
	write_draft(writer, &writer->index);
	end.raw_size = writer->size - index_offset;
	chunk_header_store(header, &end);
	buffer_put(&writer->output, header, sizeof(header));
	error = write_output(writer);
	writer_free(writer);
	return error;
}
