// SPDX-License-Identifier: GPL-2.0
#include "stream/unpack.h"

/* A file can be made to unpack to itself. */
#define ROUNDS_MAX 4

struct stream *unpack(struct stream *stream)
{
	for (int i = 0; i < ROUNDS_MAX; i++)
		stream = unzip(decompress(stream));
	return recode(stream);
}
