// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stream/unpack.h"
#include "util/alloc.h"

#define INPUT_SIZE 65536
#define CHUNK_PREFIX "chunk."

struct unpacker {
	struct archive *archive;
	struct stream *from;
	uint64_t position; /* in the file, which may have other readers */
	bool joins_chunks;
	bool ran_dry;
	bool has_ended;
	const uint8_t *block; /* unpacked, and not yet fetched */
	size_t block_size;
	uint8_t input[INPUT_SIZE];
};

bool is_zip(struct stream *stream)
{
	return stream_starts_with(stream, "PK\3\4", 4);
}

static la_ssize_t supply(struct archive *archive, void *state,
			 const void **bytes)
{
	struct unpacker *unpacker = state;
	size_t size;

	(void)archive;
	if (stream_position(unpacker->from) != unpacker->position)
		stream_seek(unpacker->from, unpacker->position);
	size = stream_read(unpacker->from, unpacker->input, INPUT_SIZE);
	unpacker->position += size;
	unpacker->ran_dry = !size;
	*bytes = unpacker->input;
	return (la_ssize_t)size;
}

static la_int64_t seek(struct archive *archive, void *state, la_int64_t offset,
		       int whence)
{
	struct unpacker *unpacker = state;

	(void)archive;
	if (whence == SEEK_SET)
		unpacker->position = 0;
	else if (whence == SEEK_END)
		unpacker->position = stream_size(unpacker->from);
	unpacker->position += offset;
	unpacker->ran_dry = false;
	return (la_int64_t)unpacker->position;
}

static struct unpacker *unpacker_new(struct stream *from)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
	struct archive *archive = archive_read_new();

	unpacker->archive = archive;
	unpacker->from = from;
	archive_read_support_format_zip(archive);
	archive_read_set_seek_callback(archive, seek);
	unpacker->has_ended = archive_read_open(archive, unpacker, NULL, supply,
						NULL) != ARCHIVE_OK;
	return unpacker;
}

static void unpacker_free(struct unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
	free(unpacker);
}

/* Passes over folders, and what macOS adds. NULL at the end or on failure. */
static const char *next_member(struct unpacker *unpacker)
{
	struct archive_entry *entry;

	while (!unpacker->has_ended) {
		int result =
			archive_read_next_header(unpacker->archive, &entry);
		const char *name;

		unpacker->has_ended =
			result != ARCHIVE_OK && result != ARCHIVE_WARN;
		if (unpacker->has_ended ||
		    archive_entry_filetype(entry) != AE_IFREG)
			continue;
		name = archive_entry_pathname_utf8(entry)    ?:
			       archive_entry_pathname(entry) ?:
							       "?";
		if (strncmp(name, "__MACOSX/", strlen("__MACOSX/")) != 0)
			return name;
	}
	return NULL;
}

/* Block by block, since archive_read_data() drops what came before a cut. */
static void next_block(struct stream *stream, struct unpacker *unpacker)
{
	const void *block;
	la_int64_t offset;
	size_t size;
	int result = archive_read_data_block(unpacker->archive, &block, &size,
					     &offset);
	const char *error =
		archive_error_string(unpacker->archive) ?: "damaged";

	if (result == ARCHIVE_OK) {
		unpacker->block = block;
		unpacker->block_size = size;
		return;
	}
	if (result == ARCHIVE_EOF && unpacker->joins_chunks &&
	    next_member(unpacker))
		return;
	unpacker->has_ended = true;
	if (result != ARCHIVE_EOF && unpacker->ran_dry)
		stream->cut = true;
	else if (result != ARCHIVE_EOF)
		stream_fail(
			stream,
			"cannot be unzipped (%.*s); copy it again, or unzip it first",
			(int)strcspn(error, "\n"), error);
}

static size_t fetch(struct stream *stream, uint8_t *bytes, size_t size)
{
	struct unpacker *unpacker = stream->state;

	while (!unpacker->block_size && !unpacker->has_ended)
		next_block(stream, unpacker);
	size = MIN(size, unpacker->block_size);
	if (!size)
		return 0;
	memcpy(bytes, unpacker->block, size);
	unpacker->block += size;
	unpacker->block_size -= size;
	return size;
}

static void release(struct stream *stream)
{
	unpacker_free(stream->state);
}

/* Of the member called @name, or else of all that there are. */
static struct stream *open_contents(struct unpacker *unpacker, const char *name)
{
	struct stream *stream = stream_over(name ? NULL : unpacker->from);
	const char *found;

	do {
		found = next_member(unpacker);
	} while (name && found && strcmp(found, name) != 0);
	unpacker->joins_chunks = !name;
	stream->state = unpacker;
	stream->fetch = fetch;
	stream->release = release;
	if (!found)
		stream_fail(
			stream,
			"a zip file that is cut short or damaged before its contents; copy it again");
	return stream;
}

size_t zip_list(struct stream *zip, size_t most, char ***names)
{
	size_t count = 0, capacity = 0;
	struct unpacker *unpacker;
	const char *name;

	*names = NULL;
	if (!stream_make_seekable(zip))
		return 0;
	unpacker = unpacker_new(zip);
	while (count < most && (name = next_member(unpacker))) {
		*names = xgrow(*names, &capacity, count + 1, sizeof(**names));
		(*names)[count++] = xstrdup(name);
	}
	unpacker_free(unpacker);
	stream_seek(zip, 0);
	return count;
}

struct stream *zip_open(struct stream *zip, const char *name)
{
	return open_contents(unpacker_new(zip), name);
}

/* It is one file, or nothing but chunks. */
static bool holds_one_stream(struct stream *zip)
{
	size_t count = 0, nr_chunks = 0;
	struct unpacker *unpacker;
	const char *name;

	if (!stream_make_seekable(zip))
		return true;
	unpacker = unpacker_new(zip);
	while ((count < 2 || count == nr_chunks) &&
	       (name = next_member(unpacker))) {
		count++;
		nr_chunks += !strncmp(name, CHUNK_PREFIX, strlen(CHUNK_PREFIX));
	}
	unpacker_free(unpacker);
	stream_seek(zip, 0);
	return count == 1 || count == nr_chunks;
}

struct stream *unzip(struct stream *stream)
{
	if (!is_zip(stream) || !holds_one_stream(stream))
		return stream;
	return open_contents(unpacker_new(stream), NULL);
}
