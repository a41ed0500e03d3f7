// SPDX-License-Identifier: GPL-2.0
/* PowerShell's ">" and a spreadsheet's "Unicode text" write UTF-16. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "stream/unpack.h"

/* In UTF-8 as in UTF-16. */
#define CHARACTER_MAX 4

static size_t fetch(struct stream *stream, uint8_t *bytes, size_t size)
{
	struct stream *packed = stream->packed;
	size_t ready = stream_peek(packed, CHARACTER_MAX), room = size;

	if (!ready)
		return 0;
	iconv(stream->state, (char **)&packed->at, &ready, (char **)&bytes,
	      &room);
	if (room < size)
		return size - room;
	if (errno == EINVAL)
		stream->cut = true;
	else
		stream_fail(stream,
			    "not UTF-16 at byte %" PRIu64 "; save it as UTF-8",
			    stream_position(packed));
	return 0;
}

static void release(struct stream *stream)
{
	iconv_close(stream->state);
}

struct stream *recode(struct stream *stream)
{
	iconv_t converter;

	if (!stream_starts_with(stream, "\xff\xfe", 2) &&
	    !stream_starts_with(stream, "\xfe\xff", 2))
		return stream;
	converter = iconv_open("UTF-8", "UTF-16");
	if (converter == (iconv_t)-1)
		return stream;
	stream = stream_over(stream);
	stream->state = converter;
	stream->fetch = fetch;
	stream->release = release;
	return stream;
}
