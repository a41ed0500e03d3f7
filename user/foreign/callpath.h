/* SPDX-License-Identifier: GPL-2.0 */
/* MemGaze's .callpath file: the functions on the stack at each sample. */
#ifndef FOREIGN_CALLPATH_H
#define FOREIGN_CALLPATH_H

#include "foreign/format.h"
#include "foreign/lines.h"

/* Outer frames beyond this many are dropped. */
#define CALLPATH_DEPTH_MAX 256

/* All zero is no file. */
struct callpath {
	struct stream *stream;
	struct lines lines;
	/* The frame that was read ahead. */
	bool has_frame;
	uint64_t sample;
	struct span function;
	uint32_t stack[CALLPATH_DEPTH_MAX];
};

/* Opens the file beside the trace, if there is one. */
void callpath_open(struct callpath *callpath, struct foreign *in);
/* Sets the stack of @window. Samples must be asked for in ascending order. */
void callpath_find(struct callpath *callpath, struct foreign *in,
		   uint64_t sample, struct mst_window *window);
void callpath_close(struct callpath *callpath);

#endif
