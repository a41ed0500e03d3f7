// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <memsamp/trace.h>

#include "trace/accesses.h"
#include "trace/input.h"
#include "trace/records.h"

struct mst_reader {
	const struct feed *feed; /* NULL for a trace file */
	void *feed_state;

	struct input input;
	int own_fd; /* or -1 */
	int error;
	char message[256];
	struct buffer unwanted; /* offsets of chunks to pass over, ascending */

	/* These last as long as the reader. */
	struct pool lasting;
	struct mst_info info;
	struct id_counts defined;
	struct buffer modules; /* of pointers, like the next two */
	struct buffer sites;
	struct buffer code_blocks;

	/* These last until the next record. */
	struct pool passing;
	struct mst_record record;
	struct mst_window window;
	struct mst_hashed hashed;
	struct mst_event event;
	struct mst_table table;

	struct predictor predictor;
	uint32_t site_column[MST_WINDOW_MAX];
	uint64_t addr_column[MST_WINDOW_MAX];
};

static void describe(struct mst_reader *reader, int error)
{
	const struct input *input = &reader->input;
	size_t size = sizeof(reader->message);
	char *text = reader->message;
	char system[128];

	if (error == -EBADMSG && input->chunk_offset)
		snprintf(
			text, size,
			"damaged at byte %" PRIu64
			"; copy or record it again, or keep the sound part with 'head -c %" PRIu64
			"'",
			input->chunk_offset, input->chunk_offset);
	else if (error == -EBADMSG)
		snprintf(text, size,
			 "damaged in its header; copy or record it again");
	else if (error == -EPROTONOSUPPORT)
		snprintf(text, size,
			 "written in the newer format version %" PRIu32
			 ", and this memsamp reads up to %d; upgrade memsamp",
			 input->version, FORMAT_VERSION);
	else if (error == -ENOEXEC)
		snprintf(
			text, size,
			"not a memsamp trace; name a file that 'msctl record' or 'msctl start' wrote");
	else if (error == -ENODATA)
		snprintf(
			text, size,
			"empty, as nothing was ever written to it; record again, on a disk with room");
	else if (error == -ENOENT)
		snprintf(
			text, size,
			"no such file; name a trace, or make one with 'msctl record -- COMMAND'");
	else if (error == -EACCES)
		snprintf(
			text, size,
			"permission denied; a trace is private to the user who recorded it, so read it as that user");
	else
		snprintf(text, size, "%s; %s",
			 strerror_r(-error, system, sizeof(system)),
			 error == -ENOMEM ? "free some memory and try again" :
					    "name a readable trace file");
}

static int fail(struct mst_reader *reader, int error)
{
	/* To a coder, damage is a bad value. */
	reader->error = error == -EINVAL ? -EBADMSG : error;
	if (error)
		describe(reader, reader->error);
	return reader->error;
}

/* Sets @coder to read the next record of @sections, and returns its tag. */
static uint64_t begin_record(struct mst_reader *reader,
			     struct cursor sections[NR_SECTIONS],
			     struct pool *pool, struct coder *coder)
{
	struct cursor *records = &sections[SECTION_RECORDS];
	uint64_t tag = cursor_varint(records);
	uint64_t size = cursor_varint(records);

	*coder = (struct coder){
		.defined = &reader->defined,
		.in = cursor_take(records, size),
		.text_in = sections[SECTION_TEXT],
		.pool = pool,
	};
	code_require(coder, !records->failed && size <= RECORD_MAX);
	return coder->error ? 0 : tag;
}

static bool has_records(const struct input *input)
{
	return cursor_left(&input->sections[SECTION_RECORDS]);
}

/* Gives the next id of @list to a copy of @value. */
static int define(struct mst_reader *reader, struct buffer *list,
		  uint32_t *count, const void *value, size_t size)
{
	void *copy;

	if (*count >= IDS_MAX)
		return -EBADMSG;
	copy = pool_alloc(&reader->lasting, size);
	if (!copy)
		return -ENOMEM;
	memcpy(copy, value, size);
	buffer_put(list, &copy, sizeof(copy));
	if (list->failed)
		return -ENOMEM;
	++*count;
	return 0;
}

int mst_define_module(struct mst_reader *reader,
		      const struct mst_module *module)
{
	return define(reader, &reader->modules, &reader->defined.modules,
		      module, sizeof(*module));
}

int mst_define_site(struct mst_reader *reader, const struct mst_site *site)
{
	return define(reader, &reader->sites, &reader->defined.sites, site,
		      sizeof(*site));
}

int mst_define_code_block(struct mst_reader *reader,
			  const struct mst_code_block *block)
{
	return define(reader, &reader->code_blocks,
		      &reader->defined.code_blocks, block, sizeof(*block));
}

static const void *look_up(const struct buffer *list, uint32_t id)
{
	const void *const *items = (const void *const *)list->data;

	return id < list->size / sizeof(*items) ? items[id] : NULL;
}

static int read_definition(struct mst_reader *reader, struct mst_site *last)
{
	struct mst_code_block block = { 0 };
	struct mst_module module = { 0 };
	struct mst_site site = { 0 };
	struct coder coder;

	switch (begin_record(reader, reader->input.sections, &reader->lasting,
			     &coder)) {
	case TAG_INFO:
		code_info(&coder, &reader->info);
		break;
	case TAG_MODULE:
		code_module(&coder, &module);
		if (coder.error)
			break;
		return mst_define_module(reader, &module);
	case TAG_SITE:
		code_site(&coder, &site, last);
		if (coder.error)
			break;
		*last = site;
		return mst_define_site(reader, &site);
	case TAG_CODE_BLOCK:
		code_code_block(&coder, &block);
		if (coder.error)
			break;
		return mst_define_code_block(reader, &block);
	default:
		break;
	}
	return coder.error;
}

static int read_definitions(struct mst_reader *reader)
{
	struct cursor *text = &reader->input.sections[SECTION_TEXT];
	size_t size = cursor_left(text);
	uint8_t *kept = pool_alloc(&reader->lasting, size);
	struct mst_site last = { 0 };
	int error = 0;

	if (!kept)
		return -ENOMEM;
	memcpy(kept, text->at, size);
	*text = (struct cursor){ kept, kept + size, false };
	while (!error && has_records(&reader->input))
		error = read_definition(reader, &last);
	return error;
}

static int compare_offsets(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

static bool chunk_is_wanted(const struct mst_reader *reader)
{
	const struct input *input = &reader->input;
	const struct buffer *unwanted = &reader->unwanted;

	if (input->header.type == CHUNK_DATA)
		return !unwanted->size ||
		       !bsearch(&input->chunk_offset, unwanted->data,
				unwanted->size / sizeof(uint64_t),
				sizeof(uint64_t), compare_offsets);
	return input->header.type == CHUNK_INFO ||
	       input->header.type == CHUNK_DEFINITIONS;
}

static int read_chunk(struct mst_reader *reader)
{
	struct input *input = &reader->input;
	int error = input_next_header(input);

	if (error || input->ended)
		return error;
	if (!chunk_is_wanted(reader))
		return input_skip_chunk(input);
	error = input_load_chunk(input);
	if (error || input->ended)
		return error;
	if (input->header.type != CHUNK_DATA)
		return read_definitions(reader);
	reader->window = (struct mst_window){ 0 };
	memset(&reader->predictor, 0, sizeof(reader->predictor));
	return 0;
}

static void read_window(struct mst_reader *reader, struct coder *coder)
{
	struct mst_window window = {
		.site = reader->site_column,
		.addr = reader->addr_column,
	};

	code_window(coder, &window, &reader->window);
	reader->window = window;
	code_require(coder, !coder->error &&
				    accesses_decode(&reader->predictor,
						    reader->input.sections,
						    reader->site_column,
						    reader->addr_column,
						    window.count) &&
				    sites_are_below(window.site, window.count,
						    reader->defined.sites));
}

/* Returns 1, 0 for a record that this version does not know, or an error. */
static int read_data(struct mst_reader *reader)
{
	struct mst_record *record = &reader->record;
	struct coder coder;
	bool known = true;

	pool_free(&reader->passing);
	switch (begin_record(reader, reader->input.sections, &reader->passing,
			     &coder)) {
	case TAG_WINDOW:
		read_window(reader, &coder);
		record->type = MST_RECORD_WINDOW;
		record->window = &reader->window;
		break;
	case TAG_HASHED:
		code_hashed(&coder, &reader->hashed);
		read_window(reader, &coder);
		reader->hashed.accesses = &reader->window;
		record->type = MST_RECORD_HASHED;
		record->hashed = &reader->hashed;
		break;
	case TAG_EVENT:
		memset(&reader->event, 0, sizeof(reader->event));
		known = code_event(&coder, &reader->event);
		record->type = MST_RECORD_EVENT;
		record->event = &reader->event;
		break;
	case TAG_TABLE:
		code_table(&coder, &reader->table);
		record->type = MST_RECORD_TABLE;
		record->table = &reader->table;
		break;
	default:
		known = false;
	}
	return coder.error ? coder.error : known;
}

int mst_next(struct mst_reader *reader, const struct mst_record **record)
{
	struct input *input = &reader->input;

	*record = NULL;
	if (reader->feed)
		return reader->feed->next(reader->feed_state, record);
	while (!reader->error && !input->ended) {
		int result = has_records(input) ? read_data(reader) :
						  read_chunk(reader);

		if (result > 0) {
			*record = &reader->record;
			return 1;
		}
		fail(reader, result);
	}
	if (!reader->error && !input->complete)
		snprintf(
			reader->message, sizeof(reader->message),
			"cut short after %" PRIu64
			" bytes, so the end of the run is missing; stop the recording if it still runs, or else copy or record it again",
			input->chunk_offset);
	return reader->error;
}

static int start(struct mst_reader *reader, int fd)
{
	int error;

	reader->input.fd = fd;
	error = input_open(&reader->input);
	if (!error && !reader->input.ended)
		error = read_chunk(reader);
	return fail(reader, error);
}

static struct mst_reader *reader_new(void)
{
	struct mst_reader *reader = calloc(1, sizeof(*reader));

	if (reader)
		reader->own_fd = reader->input.fd = -1;
	return reader;
}

struct mst_reader *mst_open_feed(const struct feed *feed, void *state)
{
	struct mst_reader *reader = reader_new();

	if (reader) {
		reader->feed = feed;
		reader->feed_state = state;
	} else {
		feed->close(state);
	}
	return reader;
}

int mst_open_bytes(const struct byte_source *source, void *state,
		   struct mst_reader **reader)
{
	*reader = reader_new();
	if (!*reader) {
		source->close(state);
		return -ENOMEM;
	}
	(*reader)->input.source = source;
	(*reader)->input.source_state = state;
	return start(*reader, -1);
}

int mst_open_fd(int fd, struct mst_reader **reader)
{
	*reader = reader_new();
	return *reader ? start(*reader, fd) : -ENOMEM;
}

int mst_open(const char *path, struct mst_reader **reader)
{
	*reader = reader_new();
	if (!*reader)
		return -ENOMEM;
	(*reader)->own_fd = open(path, O_RDONLY | O_CLOEXEC);
	if ((*reader)->own_fd < 0)
		return fail(*reader, -errno);
	return start(*reader, (*reader)->own_fd);
}

void mst_close(struct mst_reader *reader)
{
	if (!reader)
		return;
	if (reader->feed)
		reader->feed->close(reader->feed_state);
	if (reader->own_fd >= 0)
		close(reader->own_fd);
	input_free(&reader->input);
	buffer_free(&reader->unwanted);
	buffer_free(&reader->modules);
	buffer_free(&reader->sites);
	buffer_free(&reader->code_blocks);
	pool_free(&reader->lasting);
	pool_free(&reader->passing);
	free(reader);
}

int mst_select_time(struct mst_reader *reader, uint64_t from_ns, uint64_t to_ns)
{
	struct input index;
	int error = input_load_index(&reader->input, &index);

	reader->unwanted.size = 0;
	while (!error && has_records(&index)) {
		struct index_entry entry = { 0 };
		struct coder coder;

		if (begin_record(reader, index.sections, NULL, &coder) ==
		    TAG_INDEX_ENTRY)
			code_index_entry(&coder, &entry);
		if (coder.error)
			error = -ENOENT;
		else if (entry.last_ns < from_ns || entry.first_ns > to_ns)
			buffer_put(&reader->unwanted, &entry.offset,
				   sizeof(entry.offset));
	}
	input_free(&index);
	return reader->unwanted.failed ? -ENOMEM : error;
}

static struct feed_status status_of(const struct mst_reader *reader)
{
	if (reader->feed)
		return reader->feed->status(reader->feed_state);
	return (struct feed_status){
		.info = &reader->info,
		.message = reader->message[0] ? reader->message : NULL,
		.position = reader->input.position,
		.complete = reader->input.complete,
	};
}

bool mst_is_complete(const struct mst_reader *reader)
{
	return status_of(reader).complete;
}

const char *mst_message(const struct mst_reader *reader)
{
	if (!reader)
		return "out of memory; free some and try again";
	return status_of(reader).message;
}

uint64_t mst_position(const struct mst_reader *reader)
{
	return status_of(reader).position;
}

const struct mst_info *mst_get_info(const struct mst_reader *reader)
{
	return status_of(reader).info;
}

const struct mst_module *mst_get_module(const struct mst_reader *reader,
					uint32_t id)
{
	return look_up(&reader->modules, id);
}

const struct mst_site *mst_get_site(const struct mst_reader *reader,
				    uint32_t id)
{
	return look_up(&reader->sites, id);
}

const struct mst_code_block *mst_get_code_block(const struct mst_reader *reader,
						uint32_t id)
{
	return look_up(&reader->code_blocks, id);
}
