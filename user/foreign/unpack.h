/* SPDX-License-Identifier: GPL-2.0 */
/* Takes off what wraps a trace: gzip, zstd, xz, zip and UTF-16. */
#ifndef FOREIGN_UNPACK_H
#define FOREIGN_UNPACK_H

#include "foreign/stream.h"

/*
 * Takes over @stream, and returns it or a stream of its contents. A zip file is
 * left as it is if it holds several files that are not the chunks of one.
 */
struct stream *unpack(struct stream *stream);

bool is_zip(struct stream *stream);
/* Returns how many files it holds. The caller frees the list and each name. */
size_t zip_list(struct stream *zip, char ***names);
/* @zip stays the caller's, and must outlive the result. */
struct stream *zip_open(struct stream *zip, const char *name);

/* Takes over @stream, and returns it or the same text in UTF-8. */
struct stream *recode(struct stream *stream);

#endif
