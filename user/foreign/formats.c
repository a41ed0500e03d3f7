// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "foreign/formats.h"
#include "trace/format.h"
#include "util/alloc.h"

#define TOO_DEEP "compressed more than 4 times over; unpack it first"

const struct foreign_format native_format = { .name = "mst" };

const struct foreign_format *const foreign_formats[] = {
	&perf_format,	     &drmemtrace_format,    &nvbit_format,
	&gs_patterns_format, &lackey_format,	    &memgaze_format,
	&csv_format,	     &pinatrace_format,	    &dinero_format,
	&addresses_format,   &block_numbers_format, NULL,
};

const struct foreign_format *format_by_name(const char *name)
{
	const struct foreign_format *const *format = foreign_formats;

	while (*format && strcasecmp((*format)->name, name) != 0)
		format++;
	return *format;
}

const struct foreign_format *format_of(struct stream *stream)
{
	const struct foreign_format *const *format = foreign_formats;
	/* A live recording in a pipe must not wait for a whole head. */
	size_t size =
		MIN(stream_peek(stream, FORMAT_MAGIC_SIZE), FORMAT_MAGIC_SIZE);

	if (!size)
		return NULL;
	if (!memcmp(stream->at, FORMAT_MAGIC, size))
		return &native_format;
	size = MIN(stream_peek(stream, FOREIGN_HEAD_SIZE), FOREIGN_HEAD_SIZE);
	while (*format && !(*format)->recognise(stream->at, size))
		format++;
	return *format;
}

const char *format_refusal(struct stream *stream)
{
	static const struct {
		size_t offset;
		const char *magic;
		const char *refusal;
	} strangers[] = {
		{ 4, "sNaPpY",
		  "compressed with snappy, which memsamp does not read; unpack it first" },
		{ 0, "\x04\x22\x4d\x18",
		  "compressed with lz4, which memsamp does not read; pipe it through 'lz4cat'" },
		{ 0, "BZh",
		  "compressed with bzip2, which memsamp does not read; pipe it through 'bzcat'" },
		{ 0, "\x1f\x8b\x08", TOO_DEEP },
		{ 0, "\x28\xb5\x2f\xfd", TOO_DEEP },
		{ 0, "\3757zXZ", TOO_DEEP },
		{ 257, "ustar", "a tar file; unpack it, and name the folder" },
		{ 0, "\177ELF",
		  "a program, and not a trace; record it with 'msctl record -- PROGRAM'" },
	};
	size_t size = stream_peek(stream, FOREIGN_HEAD_SIZE);

	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
		size_t offset = strangers[i].offset;
		size_t length = strlen(strangers[i].magic);

		if (size >= offset + length &&
		    !memcmp(stream->at + offset, strangers[i].magic, length))
			return strangers[i].refusal;
	}
	return NULL;
}
