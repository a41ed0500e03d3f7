/* SPDX-License-Identifier: GPL-2.0 */
/* Opens any trace, ours or another tool's, by its content. */
#ifndef FOREIGN_OPEN_H
#define FOREIGN_OPEN_H

#include <memsamp/trace.h>

struct foreign_format;

struct foreign_options {
	const struct foreign_format *format; /* NULL: recognise it */
	const char *binary; /* the traced program, or NULL */
	/* These three are as in struct foreign. */
	uint64_t load_address;
	unsigned int radix;
	unsigned int block_shift;
	bool without_names; /* of functions and lines, which take time */
	/* Optional. */
	void (*warn)(void *context, const char *text);
	void *context;
};

/* As mst_open(). @path is a file, a folder, or "-" for stdin. */
int foreign_open(const char *path, const struct foreign_options *options,
		 struct mst_reader **reader);

#endif
