// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <memsamp/trace.h>

#include "trace/catalogue.h"
#include "trace/input.h"
#include "trace/parcel.h"
#include "trace/records.h"

struct mst_reader {
	const struct feed *feed; /* NULL for a trace file */
	void *feed_state;

	struct input input;
	int own_fd; /* or -1 */
	int error;
	char message[256];
	struct buffer unwanted; /* offsets of chunks to pass over, ascending */

	struct catalogue catalogue; /* as far as the input has come */
	struct mst_snapshot shown; /* as far as the records have */

	struct parcel *parcel; /* that records come from */
	struct parcel *queue;
	unsigned int nr_queued;
	int input_error; /* comes after those */
	struct parcel *spares;
	unsigned int nr_parcels;
	struct mst_helpers helpers; /* all zero if there are none */
};

static void describe(struct mst_reader *reader, int error)
{
	const struct input *input = &reader->input;
	size_t size = sizeof(reader->message);
	char *text = reader->message;
	char system[128];

	if (error == -EFBIG)
		snprintf(
			text, size,
			"its first %" PRIu64
			" bytes define over %u MiB of sites and names, which no recording does; copy or record it again",
			input->position, DEFINITIONS_BASE >> 20);
	else if (error == -EBADMSG && input->chunk_offset)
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
	if (error == -EINVAL)
		error = -EBADMSG;
	if (error)
		describe(reader, error);
	/* To a caller, a file past a limit is damaged too. */
	reader->error = error == -EFBIG ? -EBADMSG : error;
	return reader->error;
}

static int show_all(struct mst_reader *reader, int error)
{
	reader->shown = reader->catalogue.known;
	return error;
}

int mst_define_module(struct mst_reader *reader,
		      const struct mst_module *module)
{
	return show_all(reader,
			catalogue_add_module(&reader->catalogue, module));
}

int mst_define_site(struct mst_reader *reader, const struct mst_site *site)
{
	return show_all(reader, catalogue_add_site(&reader->catalogue, site));
}

int mst_define_code_block(struct mst_reader *reader,
			  const struct mst_code_block *block)
{
	return show_all(reader,
			catalogue_add_code_block(&reader->catalogue, block));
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

static int queue_chunk(struct mst_reader *reader)
{
	const struct mst_helpers *helpers = &reader->helpers;
	struct parcel *parcel = reader->spares ?: parcel_new(helpers->start);
	struct parcel **end = &reader->queue;
	struct input *input = &reader->input;
	int error;

	if (!parcel)
		return -ENOMEM;
	reader->nr_parcels += !reader->spares;
	reader->spares = parcel;
	error = input_read_chunk(input, &parcel->stored);
	if (error || input->ended)
		return error;
	reader->spares = parcel->next;
	parcel->next = NULL;
	parcel->spares = &reader->spares;
	parcel->offset = input->chunk_offset;
	parcel->header = input->header;
	parcel->snapshot = reader->catalogue.known;
	mst_hold(parcel);
	while (*end)
		end = &(*end)->next;
	*end = parcel;
	reader->nr_queued++;
	if (helpers->start)
		parcel->ticket =
			helpers->start(helpers->state, parcel_open, parcel);
	return 0;
}

static int read_chunk(struct mst_reader *reader)
{
	struct input *input = &reader->input;
	int error = input_next_header(input);

	if (error || input->ended)
		return error;
	if (!chunk_is_wanted(reader))
		return input_skip_chunk(input);
	if (input->header.type == CHUNK_DATA)
		return queue_chunk(reader);
	error = input_load_chunk(input);
	if (error || input->ended)
		return error;
	return catalogue_read(&reader->catalogue, input->sections,
			      input->position);
}

/* Makes the first of the queue the one that records come from, if there is one. */
static void take_parcel(struct mst_reader *reader)
{
	struct parcel *parcel = reader->queue;

	reader->parcel = parcel;
	if (!parcel)
		return;
	reader->queue = parcel->next;
	reader->nr_queued--;
	if (parcel->ticket)
		reader->helpers.finish(reader->helpers.state, parcel->ticket);
	else
		parcel_open(parcel);
	parcel->ticket = NULL;
}

/* It reads less far ahead while the program holds many parcels. */
static bool wants_chunk(const struct mst_reader *reader)
{
	unsigned int ahead = reader->helpers.nr_chunks;

	return !reader->nr_queued ||
	       (reader->nr_queued <= ahead &&
		(reader->spares || reader->nr_parcels <= 2 * ahead));
}

/* Returns false at the end of the input, or at its error. */
static bool next_parcel(struct mst_reader *reader)
{
	if (reader->parcel)
		mst_release(reader->parcel);
	while (wants_chunk(reader) && !reader->input.ended &&
	       !reader->input_error)
		reader->input_error = read_chunk(reader);
	take_parcel(reader);
	reader->shown = reader->parcel ? reader->parcel->snapshot :
					 reader->catalogue.known;
	return reader->parcel;
}

int mst_next(struct mst_reader *reader, const struct mst_record **record)
{
	struct input *input = &reader->input;

	*record = NULL;
	if (reader->feed)
		return reader->feed->next(reader->feed_state, record);
	if (reader->error)
		return reader->error;
	do {
		int result = reader->parcel ?
				     parcel_next(reader->parcel, record) :
				     0;

		if (result > 0)
			return 1;
		if (result < 0) {
			input->chunk_offset = reader->parcel->offset;
			input->complete = false;
			return fail(reader, result);
		}
	} while (next_parcel(reader));
	if (!reader->input_error && !input->complete)
		snprintf(
			reader->message, sizeof(reader->message),
			"cut short after %" PRIu64
			" usable bytes, so the end of the run is missing; stop the recording if it still runs, or else copy or record it again",
			input->chunk_offset);
	return fail(reader, reader->input_error);
}

void mst_read_ahead(struct mst_reader *reader,
		    const struct mst_helpers *helpers)
{
	reader->helpers = *helpers;
}

struct parcel *mst_parcel_of(const struct mst_reader *reader,
			     const struct mst_record *record)
{
	struct parcel *parcel = reader->parcel;

	return parcel && parcel_keeps(parcel, record) ? parcel : NULL;
}

static int start(struct mst_reader *reader, int fd)
{
	int error;

	reader->input.fd = fd;
	error = input_open(&reader->input);
	if (!error && !reader->input.ended)
		error = read_chunk(reader);
	return fail(reader, show_all(reader, error));
}

static struct mst_reader *reader_new(void)
{
	struct mst_reader *reader = calloc(1, sizeof(*reader));

	if (reader)
		reader->own_fd = reader->input.fd = -1;
	return reader;
}

struct mst_reader *mst_open_mirror(void)
{
	return reader_new();
}

void mst_show(struct mst_reader *mirror, const struct mst_snapshot *snapshot)
{
	mirror->shown = *snapshot;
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

static void free_parcels(struct mst_reader *reader)
{
	if (reader->parcel)
		mst_release(reader->parcel);
	for (take_parcel(reader); reader->parcel; take_parcel(reader))
		mst_release(reader->parcel);
	while (reader->spares) {
		struct parcel *parcel = reader->spares;

		reader->spares = parcel->next;
		parcel_free(parcel);
	}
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
	free_parcels(reader);
	catalogue_free(&reader->catalogue);
	free(reader);
}

int mst_select_time(struct mst_reader *reader, uint64_t from_ns, uint64_t to_ns)
{
	struct input index;
	int error = input_load_index(&reader->input, &index);

	reader->unwanted.size = 0;
	while (!error && cursor_left(&index.sections[SECTION_RECORDS])) {
		struct index_entry entry = { 0 };
		struct coder coder;

		if (open_record(&coder, index.sections, NULL, NULL) ==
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
		.info = &reader->shown.info,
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

bool mst_update_snapshot(const struct mst_reader *reader,
			 struct mst_snapshot *snapshot)
{
	const struct mst_info *info = mst_get_info(reader);

	/* Padding that differs costs only a copy. */
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
	if (!memcmp(&snapshot->info, info, sizeof(*info)) &&
	    !memcmp(&snapshot->defined, &reader->shown.defined,
		    sizeof(snapshot->defined)))
		return false;
	*snapshot = reader->shown;
	memcpy(&snapshot->info, info, sizeof(*info));
	return true;
}

const struct mst_module *mst_get_module(const struct mst_reader *reader,
					uint32_t id)
{
	return id < reader->shown.defined.modules ? reader->shown.modules[id] :
						    NULL;
}

const struct mst_site *mst_get_site(const struct mst_reader *reader,
				    uint32_t id)
{
	return id < reader->shown.defined.sites ? reader->shown.sites[id] :
						  NULL;
}

const struct mst_code_block *mst_get_code_block(const struct mst_reader *reader,
						uint32_t id)
{
	return id < reader->shown.defined.code_blocks ?
		       reader->shown.code_blocks[id] :
		       NULL;
}
