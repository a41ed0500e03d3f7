// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "foreign/folder.h"
#include "foreign/formats.h"
#include "foreign/intake.h"
#include "foreign/lines.h"
#include "stream/unpack.h"
#include "trace/feed.h"
#include "util/alloc.h"

/* One reading of a trace, from its first file to its last. */
struct pass {
	struct intake intake;
	const struct foreign_format *format;
	bool is_open;
	bool has_ended;

	struct folder folder;
	const char **files; /* those of the folder that make up the trace */
	size_t nr_files;
	size_t nr_opened;
	bool lacks_files;
};

static const char *const packed_endings[] = { "", ".gz", ".zst", ".xz",
					      ".zip" };

static struct pass *pass_of(struct foreign *in)
{
	return (struct pass *)in;
}

/* The length of "dir/run" in "dir/run.trace.gz". */
static size_t stem_length(const char *path)
{
	const char *name = basename(path), *end = name + strlen(name), *dot;

	for (size_t i = 0; i < ARRAY_SIZE(packed_endings); i++) {
		size_t length = strlen(packed_endings[i]);

		if (length < (size_t)(end - name) &&
		    !memcmp(end - length, packed_endings[i], length))
			end -= length;
	}
	dot = memrchr(name, '.', end - name);
	return (dot ? dot : end) - path;
}

/* @suffix follows the first @length bytes of the trace's path. */
static struct stream *open_side_file(struct foreign *in, size_t length,
				     const char *suffix, const char **name)
{
	for (size_t i = 0; i < ARRAY_SIZE(packed_endings); i++) {
		char path[PATH_MAX];
		struct stream *stream;

		snprintf(path, sizeof(path), "%.*s%s%s", (int)length, in->path,
			 suffix, packed_endings[i]);
		stream = folder_open(&pass_of(in)->folder, path);
		if (stream) {
			*name = foreign_keep(in, basename(path));
			return stream;
		}
		if (errno == EACCES)
			foreign_warn(in, "going on without %s: %s",
				     basename(path), strerror(errno));
	}
	return NULL;
}

struct stream *foreign_open_beside(struct foreign *in, const char *suffix,
				   const char **name)
{
	if (!in->path)
		return NULL;
	return open_side_file(in, stem_length(in->path), suffix, name);
}

struct stream *foreign_open_near(struct foreign *in, const char *path,
				 const char **name)
{
	if (!in->path)
		return NULL;
	return open_side_file(in,
			      *path == '/' ? 0 : basename(in->path) - in->path,
			      path, name);
}

/* To a format, a stream that failed or was cut has merely ended. */
static void check_stream(struct intake *intake)
{
	const struct stream *stream = intake->in.stream;

	if (*stream->failure) {
		intake->error = 0;
		foreign_fail(&intake->in, "%s", stream->failure);
	} else if (stream->cut) {
		foreign_cut(
			&intake->in,
			"cut short in its compressed data, so the end of the run is missing; copy or trace it again");
	}
}

bool foreign_next_file(struct foreign *in)
{
	struct pass *pass = pass_of(in);
	struct stream *stream;

	if (in->stream)
		check_stream(&pass->intake);
	if (pass->nr_opened == pass->nr_files || pass->intake.error)
		return false;
	in->path = pass->files[pass->nr_opened++];
	pass->intake.file = basename(in->path);
	stream = folder_open(&pass->folder, in->path);
	if (!stream) {
		foreign_fail(in, "%s; name a readable trace", strerror(errno));
		return false;
	}
	stream_close(in->stream);
	in->stream = stream;
	return true;
}

static int next(void *state, const struct mst_record **record)
{
	struct pass *pass = state;
	struct intake *intake = &pass->intake;

	while (!(*record = intake_take(intake)) && !intake->error &&
	       !pass->has_ended) {
		pass->has_ended = pass->format->read(&intake->in) <= 0;
		if (pass->has_ended)
			check_stream(intake);
	}
	return *record ? 1 : intake->error;
}

static struct feed_status status(const void *state)
{
	const struct pass *pass = state;
	const struct intake *intake = &pass->intake;
	const struct stream *file = pass->folder.zip ?: intake->in.stream;

	while (file && file->packed)
		file = file->packed;
	return (struct feed_status){
		.info = &intake->in.info,
		.message = *intake->message ? intake->message : NULL,
		.position = file ? stream_position(file) : 0,
		.complete = pass->has_ended && !intake->cut && !intake->error,
	};
}

static void close_pass(void *state)
{
	struct pass *pass = state;

	if (pass->is_open)
		pass->format->close(&pass->intake.in);
	stream_close(pass->intake.in.stream);
	folder_free(&pass->folder);
	intake_free(&pass->intake);
	free(pass->files);
	free(pass);
}

static ssize_t read_native(void *state, void *bytes, size_t size)
{
	struct stream *stream = ((struct pass *)state)->intake.in.stream;
	size_t got = stream_read(stream, bytes, size);

	return !got && *stream->failure ? -EBADMSG : (ssize_t)got;
}

/* Why a file that is not recognised may be part of a trace, or NULL. */
static const char *trouble_with(struct stream *stream, const char *name)
{
	if (*stream->failure)
		return stream->failure;
	if (stream->cut)
		return "cut short";
	if (!strstr(name, "trace."))
		return NULL;
	return stream_peek(stream, 1) ? format_refusal(stream) : "empty";
}

/* NULL for a file that is no trace, or not of the format that was asked for. */
static const struct foreign_format *probe(struct pass *pass, const char *path)
{
	const struct foreign_format *wanted = pass->intake.options.format;
	struct stream *stream = folder_open(&pass->folder, path);
	const struct foreign_format *format = stream ? format_of(stream) : NULL;
	const char *name = basename(path), *trouble = NULL;

	if (!format)
		trouble = stream ? trouble_with(stream, name) : strerror(errno);
	if (trouble)
		foreign_warn(&pass->intake.in, "passing over %s: %s", name,
			     trouble);
	/* Without that file, a part must not pass for the whole. */
	pass->lacks_files |= trouble && strstr(name, "trace");
	stream_close(stream);
	return !wanted || format == wanted ? format : NULL;
}

/* Notes and logs beside a trace may well pass for a vague format. */
static int choose_files(struct pass *pass)
{
	const struct folder *folder = &pass->folder;
	bool is_mixed = false;

	pass->files = xcalloc(folder->count, sizeof(*pass->files));
	for (size_t i = 0; i < folder->count; i++) {
		const struct foreign_format *format =
			probe(pass, folder->names[i]);

		if (!format || (pass->format && format->is_vague &&
				!pass->format->is_vague))
			continue;
		if (!pass->format ||
		    pass->format->is_vague > format->is_vague) {
			pass->format = format;
			pass->nr_files = 0;
			is_mixed = false;
		}
		is_mixed |= format != pass->format;
		pass->files[pass->nr_files++] = folder->names[i];
	}
	if (!pass->format)
		return foreign_fail(
			&pass->intake.in,
			"holds no trace; name a trace, or a folder of DynamoRIO's finished ones");
	if (pass->nr_files > 1 && (is_mixed || !pass->format->joins_files))
		return foreign_fail(
			&pass->intake.in,
			"holds %zu traces, such as %s and %s; name one",
			pass->nr_files, basename(pass->files[0]),
			basename(pass->files[pass->nr_files - 1]));
	if (pass->lacks_files && pass->format->joins_files)
		foreign_cut(
			&pass->intake.in,
			"some of its threads are missing; copy or trace it again");
	foreign_next_file(&pass->intake.in);
	return pass->intake.error;
}

static int open_folder(struct pass *pass, int listing_error)
{
	if (listing_error == -E2BIG)
		return foreign_fail(
			&pass->intake.in,
			"holds over %u files; name the trace itself",
			pass->folder.zip ? FOLDER_ZIPPED_MAX :
					   FOLDER_FILES_MAX);
	if (listing_error)
		return foreign_fail(&pass->intake.in,
				    "%s; name a readable folder",
				    strerror(-listing_error));
	return choose_files(pass);
}

static int refuse_stranger(struct foreign *in)
{
	const char *refusal = format_refusal(in->stream);
	struct span line = { 0 };
	struct lines lines;

	if (refusal)
		return foreign_fail(in, "%s", refusal);
	if (in->stream->cut)
		return foreign_fail(
			in, "cut short before its first record; copy it again");
	if (in->path && strstr(basename(in->path), ".raw"))
		return foreign_fail(
			in,
			"not a finished trace; convert DynamoRIO's raw files with 'drraw2trace'");
	if (memchr(in->stream->at, 0, stream_peek(in->stream, 1)))
		return foreign_fail(
			in,
			"not a memsamp trace, nor of a format that 'msctl import --help' lists; name a trace");
	lines_begin(&lines, in->stream);
	while (lines_next(&lines, &line) && !span_size(span_trim(line)))
		if (stream_position(in->stream) > FOREIGN_HEAD_SIZE)
			return foreign_fail(
				in,
				"starts with over 1 MiB of blank lines; remove them");
	if (!span_size(span_trim(line)))
		return foreign_fail(in, "holds only blank lines; name a trace");
	return foreign_fail(
		in,
		"not a memsamp trace, and line %" PRIu64
		", '%s', is of no format that 'msctl import --help' lists; name a trace",
		lines.number, span_excerpt(span_trim(line)).text);
}

/* Takes over @fd. */
static int open_file(struct pass *pass, int fd)
{
	struct foreign *in = &pass->intake.in;
	struct stream *stream = unpack(stream_open(fd));

	if (is_zip(stream))
		return open_folder(pass,
				   folder_list_zip(&pass->folder, stream));
	in->stream = stream;
	pass->format = pass->intake.options.format ?: format_of(stream);
	/* Our own reader has the words for an empty file. */
	if (!stream_peek(stream, 1) && !stream->cut && !*stream->failure)
		pass->format = &native_format;
	return pass->format ? 0 : refuse_stranger(in);
}

static struct pass *pass_new(const char *path,
			     const struct foreign_options *options)
{
	struct pass *pass = xcalloc(1, sizeof(*pass));

	pass->intake.options = *options;
	pass->intake.in = (struct foreign){
		.path = path,
		.binary = options->binary,
		.load_address = options->load_address,
		.radix = options->radix,
		.block_shift = options->block_shift,
	};
	return pass;
}

static int start(struct pass *pass, struct mst_reader **reader)
{
	static const struct feed feed = { next, status, close_pass };
	static const struct byte_source native = { read_native, close_pass };
	struct intake *intake = &pass->intake;

	if (!intake->error && pass->format == &native_format) {
		if (intake->in.binary)
			foreign_warn(
				&intake->in,
				"--binary is not used, as the file has its own names");
		return mst_open_bytes(&native, pass, reader);
	}
	*reader = intake->reader = mst_open_feed(&feed, pass);
	if (!*reader)
		return -ENOMEM;
	if (!intake->error) {
		intake->in.info.source = pass->format->name;
		pass->is_open = true;
		pass->format->open(&intake->in);
	}
	if (intake->error && intake->in.stream)
		check_stream(intake);
	return intake->error;
}

int foreign_open(const char *path, const struct foreign_options *options,
		 struct mst_reader **reader)
{
	bool is_stdin = !strcmp(path, "-");
	int fd =
		is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	struct pass *pass;

	/* It has the words for a file that is missing or private, too. */
	if (fd < 0)
		return is_stdin ? mst_open_fd(STDIN_FILENO, reader) :
				  mst_open(path, reader);
	pass = pass_new(is_stdin ? NULL : path, options);
	if (!fstat(fd, &status) && S_ISDIR(status.st_mode)) {
		close(fd);
		open_folder(pass, folder_list(&pass->folder, path));
	} else {
		open_file(pass, fd);
	}
	return start(pass, reader);
}
