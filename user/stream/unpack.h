/* SPDX-License-Identifier: GPL-2.0 */
/* Takes off what wraps a trace: gzip, zstd, xz, zip and UTF-16. */
#ifndef STREAM_UNPACK_H
#define STREAM_UNPACK_H

#include "stream/stream.h"

/* Takes over @stream, and returns it or a stream of its contents. */
struct stream *unpack(struct stream *stream);

/* These do the same for one layer of one kind. */
struct stream *decompress(struct stream *stream);
struct stream *recode(struct stream *stream);
/* Leaves a zip file of several files as it is, unless they are chunks of one. */
struct stream *unzip(struct stream *stream);

bool is_zip(struct stream *stream);
/* Lists its first @most files. The caller frees the list and each name. */
size_t zip_list(struct stream *zip, size_t most, char ***names);
/* @zip stays the caller's, and must outlive the result. */
struct stream *zip_open(struct stream *zip, const char *name);

#endif
