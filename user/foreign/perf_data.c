// SPDX-License-Identifier: GPL-2.0
/* The files that `perf record` writes. */
#include <string.h>

#include "foreign/format.h"

#define MAGIC_SIZE 8

static bool recognise(const uint8_t *head, size_t size)
{
	return size >= MAGIC_SIZE && (!memcmp(head, "PERFILE2", MAGIC_SIZE) ||
				      !memcmp(head, "2ELIFREP", MAGIC_SIZE));
}

static int refuse(struct foreign *in)
{
	return foreign_fail(
		in,
		"a perf.data file, which this version cannot read; record with 'msctl record'");
}

static void close_file(struct foreign *in)
{
	(void)in;
}

const struct foreign_format perf_format = {
	.name = "perf",
	.description = "perf.data",
	.recognise = recognise,
	.open = refuse,
	.read = refuse,
	.close = close_file,
};
