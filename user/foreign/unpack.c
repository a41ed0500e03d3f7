// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "foreign/unpack.h"
#include "util/alloc.h"

/* A file can be made to unpack to itself. */
#define LAYERS_MAX 4
#define MEMBERS_MAX (1U << 20)
#define INPUT_SIZE 65536
#define CHUNK_PREFIX "chunk."

struct unpacker {
	struct archive *archive;
	struct stream *from;
	uint64_t position; /* in a zip file, which has other readers */
	bool is_zip;
	bool joins_chunks;
	bool ran_dry;
	bool has_ended;
	uint8_t input[INPUT_SIZE];
};

static const struct compression {
	const char *magic;
	size_t size;
	int (*support)(struct archive *archive);
} compressions[] = {
	{ "\x1f\x8b\x08", 3, archive_read_support_filter_gzip },
	{ "\x28\xb5\x2f\xfd", 4, archive_read_support_filter_zstd },
	/* pzstd begins with a frame to be skipped. */
	{ "\x50\x2a\x4d\x18", 4, archive_read_support_filter_zstd },
	{ "\3757zXZ\0", 6, archive_read_support_filter_xz },
};

static bool starts_with(struct stream *stream, const char *magic, size_t size)
{
	return stream_peek(stream, size) >= size &&
	       !memcmp(stream->at, magic, size);
}

bool is_zip(struct stream *stream)
{
	return starts_with(stream, "PK\3\4", 4);
}

static la_ssize_t supply(struct archive *archive, void *state,
			 const void **bytes)
{
	struct unpacker *unpacker = state;
	size_t size;

	(void)archive;
	if (unpacker->is_zip &&
	    stream_position(unpacker->from) != unpacker->position)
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

/* With no @compression, @from is a zip file. */
static struct unpacker *unpacker_new(struct stream *from,
				     const struct compression *compression)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
	struct archive *archive = archive_read_new();

	unpacker->archive = archive;
	unpacker->from = from;
	unpacker->is_zip = !compression;
	if (compression) {
		compression->support(archive);
		archive_read_support_format_raw(archive);
		archive_read_support_format_empty(archive);
	} else {
		archive_read_support_format_zip(archive);
		archive_read_set_seek_callback(archive, seek);
	}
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
		if (result >= ARCHIVE_WARN)
			archive_clear_error(unpacker->archive);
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

static size_t fetch(struct stream *stream, uint8_t *bytes, size_t size)
{
	struct unpacker *unpacker = stream->state;
	la_ssize_t got = 0;
	const char *error;

	/* A failure loses what the same call had unpacked, so ask for a block. */
	while (!unpacker->has_ended && !got) {
		got = archive_read_data(unpacker->archive, bytes,
					size < INPUT_SIZE ? size : INPUT_SIZE);
		if (got > 0)
			return got;
		if (got || !unpacker->joins_chunks || !next_member(unpacker))
			unpacker->has_ended = true;
	}
	error = archive_error_string(unpacker->archive);
	if (!got && !error)
		return 0;
	if (unpacker->ran_dry)
		stream->cut = true;
	else
		stream_fail(
			stream,
			"cannot be unpacked (%.*s); copy it again, or unpack it first",
			error ? (int)strcspn(error, "\n") : 0, error ?: "");
	return 0;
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
	unpacker->joins_chunks = unpacker->is_zip && !name;
	stream->state = unpacker;
	stream->fetch = fetch;
	stream->release = release;
	return stream;
}

size_t zip_list(struct stream *zip, char ***names)
{
	size_t count = 0, capacity = 0;
	struct unpacker *unpacker;
	const char *name;

	*names = NULL;
	if (!stream_make_seekable(zip))
		return 0;
	unpacker = unpacker_new(zip, NULL);
	while (count < MEMBERS_MAX && (name = next_member(unpacker))) {
		*names = xgrow(*names, &capacity, count + 1, sizeof(**names));
		(*names)[count++] = xstrdup(name);
	}
	if (count == MEMBERS_MAX)
		stream_fail(zip, "holds over %u files; unpack the trace first",
			    MEMBERS_MAX);
	unpacker_free(unpacker);
	stream_seek(zip, 0);
	return count;
}

struct stream *zip_open(struct stream *zip, const char *name)
{
	return open_contents(unpacker_new(zip, NULL), name);
}

static bool holds_one_stream(struct stream *zip)
{
	char **names;
	size_t count = zip_list(zip, &names), nr_chunks = 0;

	for (size_t i = 0; i < count; i++) {
		nr_chunks +=
			!strncmp(names[i], CHUNK_PREFIX, strlen(CHUNK_PREFIX));
		free(names[i]);
	}
	free(names);
	return count == 1 || count == nr_chunks;
}

/* NULL if there is nothing to take off. */
static struct unpacker *find_unpacker(struct stream *stream)
{
	for (size_t i = 0; i < ARRAY_SIZE(compressions); i++)
		if (starts_with(stream, compressions[i].magic,
				compressions[i].size))
			return unpacker_new(stream, &compressions[i]);
	if (is_zip(stream) && holds_one_stream(stream))
		return unpacker_new(stream, NULL);
	return NULL;
}

struct stream *unpack(struct stream *stream)
{
	struct unpacker *unpacker;

	for (int i = 0; i < LAYERS_MAX && (unpacker = find_unpacker(stream));
	     i++)
		stream = open_contents(unpacker, NULL);
	return recode(stream);
}
