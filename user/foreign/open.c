// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "foreign/intake.h"
#include "trace/feed.h"
#include "util/alloc.h"

struct pass {
	struct intake intake;
	const struct foreign_format *format;
	bool ended;
};

struct stream *foreign_open_beside(struct foreign *in, const char *suffix,
				   const char **name)
{
	const char *dot = in->path ? strrchr(in->path, '.') : NULL;
	char path[PATH_MAX];
	int fd;

	if (!dot)
		return NULL;
	snprintf(path, sizeof(path), "%.*s%s", (int)(dot - in->path), in->path,
		 suffix);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	*name = foreign_keep(in, path);
	return fd < 0 ? NULL : stream_open(fd);
}

static int next(void *state, const struct mst_record **record)
{
	struct pass *pass = state;
	struct intake *intake = &pass->intake;

	while (!(*record = intake_take(intake)) && !intake->error &&
	       !pass->ended)
		pass->ended = pass->format->read(&intake->in) <= 0;
	return *record ? 1 : intake->error;
}

static struct feed_status status(const void *state)
{
	const struct intake *intake = &((const struct pass *)state)->intake;

	return (struct feed_status){
		.info = &intake->in.info,
		.message = *intake->message ? intake->message : NULL,
		.position = stream_position(intake->in.stream),
		.complete = !intake->cut && !intake->error,
	};
}

static void close_pass(void *state)
{
	struct pass *pass = state;

	pass->format->close(&pass->intake.in);
	stream_close(pass->intake.in.stream);
	intake_free(&pass->intake);
	free(pass);
}

static const struct feed feed = { next, status, close_pass };

int foreign_open(const char *path, const struct foreign_options *options,
		 struct mst_reader **reader)
{
	const struct foreign_format *const *format = foreign_formats;
	struct stream *stream;
	struct stat file;
	struct pass *pass;
	size_t size;

	if (!strcmp(path, "-"))
		return mst_open_fd(STDIN_FILENO, reader);
	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return mst_open(path, reader);
	stream = stream_open(open(path, O_RDONLY | O_CLOEXEC));
	size = stream_peek(stream, FOREIGN_HEAD_SIZE);
	while (*format && !(*format)->recognise(stream->at, size))
		format++;
	if (!*format) {
		stream_close(stream);
		return mst_open(path, reader);
	}
	pass = xcalloc(1, sizeof(*pass));
	pass->format = *format;
	pass->intake.options = *options;
	pass->intake.in = (struct foreign){ .stream = stream,
					    .path = path,
					    .binary = options->binary,
					    .info.source = (*format)->name };
	*reader = pass->intake.reader = mst_open_feed(&feed, pass);
	return (*format)->open(&pass->intake.in);
}
