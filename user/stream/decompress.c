// SPDX-License-Identifier: GPL-2.0
/*
 * gzip, zstd and xz through their own libraries. libarchive would not check
 * gzip's sum, and would drop the last 64 KiB of a cut file.
 */
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "stream/unpack.h"
#include "util/alloc.h"

/* The most history that a file may ask for: what `zstd --long=30` needs. */
#define WINDOW_LOG_MAX 30
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

static const char too_much_history[] =
	"it asks for more history than 1 GiB, or than there is memory for";

struct decompressor {
	const struct codec *codec;
	union {
		z_stream gzip;
		ZSTD_DCtx *zstd;
		lzma_stream xz;
	};
	/* What step() may read and write; it counts them down. */
	size_t nr_in;
	size_t nr_out;
	bool is_between; /* two frames, where the file may end */
};

struct codec {
	const char *name;
	const char *magic;
	size_t magic_size;
	bool (*begin)(struct decompressor *d);
	/* Returns NULL, or what is wrong. */
	const char *(*step)(struct decompressor *d, const uint8_t *in,
			    uint8_t *out);
	void (*end)(struct decompressor *d);
};

static bool gzip_begin(struct decompressor *d)
{
	return inflateInit2(&d->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static const char *gzip_step(struct decompressor *d, const uint8_t *in,
			     uint8_t *out)
{
	z_stream *gzip = &d->gzip;
	int result;

	if (d->is_between)
		inflateReset(gzip);
	gzip->next_in = (uint8_t *)in;
	gzip->avail_in = d->nr_in;
	gzip->next_out = out;
	gzip->avail_out = d->nr_out;
	result = inflate(gzip, Z_NO_FLUSH);
	d->nr_in = gzip->avail_in;
	d->nr_out = gzip->avail_out;
	d->is_between = result == Z_STREAM_END;
	if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
		return NULL;
	return gzip->msg ? gzip->msg : zError(result);
}

static void gzip_end(struct decompressor *d)
{
	inflateEnd(&d->gzip);
}

static bool zstd_begin(struct decompressor *d)
{
	d->zstd = ZSTD_createDCtx();
	return d->zstd &&
	       !ZSTD_isError(ZSTD_DCtx_setParameter(
		       d->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX));
}

static const char *zstd_step(struct decompressor *d, const uint8_t *in,
			     uint8_t *out)
{
	ZSTD_inBuffer input = { in, d->nr_in, 0 };
	ZSTD_outBuffer output = { out, d->nr_out, 0 };
	size_t result = ZSTD_decompressStream(d->zstd, &output, &input);

	d->nr_in -= input.pos;
	d->nr_out -= output.pos;
	d->is_between = !result;
	if (ZSTD_getErrorCode(result) ==
		    ZSTD_error_frameParameter_windowTooLarge ||
	    ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return too_much_history;
	return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static void zstd_end(struct decompressor *d)
{
	ZSTD_freeDCtx(d->zstd);
}

static bool xz_begin(struct decompressor *d)
{
	return lzma_stream_decoder(&d->xz, UINT64_C(1) << WINDOW_LOG_MAX, 0) ==
	       LZMA_OK;
}

static const char *xz_step(struct decompressor *d, const uint8_t *in,
			   uint8_t *out)
{
	lzma_ret result = LZMA_MEM_ERROR;
	lzma_stream *xz = &d->xz;

	if (!d->is_between || xz_begin(d)) {
		xz->next_in = in;
		xz->avail_in = d->nr_in;
		xz->next_out = out;
		xz->avail_out = d->nr_out;
		result = lzma_code(xz, LZMA_RUN);
		d->nr_in = xz->avail_in;
		d->nr_out = xz->avail_out;
	}
	d->is_between = result == LZMA_STREAM_END;
	if (result == LZMA_MEM_ERROR || result == LZMA_MEMLIMIT_ERROR)
		return too_much_history;
	return result == LZMA_OK || result == LZMA_STREAM_END ||
			       result == LZMA_BUF_ERROR ?
		       NULL :
		       "corrupt data";
}

static void xz_end(struct decompressor *d)
{
	lzma_end(&d->xz);
}

static const struct codec codecs[] = {
	{ "gzip", "\x1f\x8b\x08", 3, gzip_begin, gzip_step, gzip_end },
	{ "zstd", "\x28\xb5\x2f\xfd", 4, zstd_begin, zstd_step, zstd_end },
	/* pzstd begins with a frame to be skipped. */
	{ "zstd", "\x50\x2a\x4d\x18", 4, zstd_begin, zstd_step, zstd_end },
	{ "xz", "\3757zXZ\0", 6, xz_begin, xz_step, xz_end },
};

/* Zeros may pad a frame. */
static bool has_another_frame(struct stream *packed)
{
	while (stream_peek(packed, 1) && !*packed->at)
		packed->at++;
	return stream_peek(packed, 1);
}

static size_t fetch(struct stream *stream, uint8_t *bytes, size_t size)
{
	struct decompressor *d = stream->state;
	struct stream *packed = stream->packed;

	d->nr_out = size;
	while (d->nr_out == size && !stream->cut && !*stream->failure &&
	       (!d->is_between || has_another_frame(packed))) {
		size_t ready = stream_peek(packed, 1);
		const char *wrong;

		d->nr_in = ready;
		wrong = d->codec->step(d, packed->at, bytes);
		packed->at += ready - d->nr_in;
		if (wrong)
			stream_fail(stream, "%s cannot unpack it (%s); %s",
				    d->codec->name, wrong,
				    wrong == too_much_history ?
					    "unpack it first" :
					    "copy it again");
		stream->cut = !ready && d->nr_out == size && !d->is_between;
	}
	return size - d->nr_out;
}

static void release(struct stream *stream)
{
	struct decompressor *d = stream->state;

	d->codec->end(d);
	free(d);
}

struct stream *decompress(struct stream *stream)
{
	const struct codec *codec = codecs, *end = codecs + ARRAY_SIZE(codecs);
	struct decompressor *d;

	while (codec < end &&
	       !stream_starts_with(stream, codec->magic, codec->magic_size))
		codec++;
	if (codec == end)
		return stream;
	d = xcalloc(1, sizeof(*d));
	d->codec = codec;
	stream = stream_over(stream);
	stream->state = d;
	stream->fetch = fetch;
	stream->release = release;
	if (!codec->begin(d))
		stream_fail(stream, "out of memory; free some and try again");
	return stream;
}
