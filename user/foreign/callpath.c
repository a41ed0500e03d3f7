// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "foreign/callpath.h"

#define SEPARATOR ":*:"
#define NAME_SIZE_MAX 4096

/* "CG-LBR :*: function :*: sample" */
static bool parse_frame(struct callpath *callpath, struct span line)
{
	const char *first, *second;

	first = memmem(line.at, span_size(line), SEPARATOR, strlen(SEPARATOR));
	if (!first)
		return false;
	line.at = first + strlen(SEPARATOR);
	second = memmem(line.at, span_size(line), SEPARATOR, strlen(SEPARATOR));
	if (!second)
		return false;
	callpath->function = span_trim((struct span){ line.at, second });
	line.at = second + strlen(SEPARATOR);
	return span_decimal(span_trim(line), &callpath->sample);
}

static void read_ahead(struct callpath *callpath)
{
	struct span line;

	callpath->has_frame = false;
	while (!callpath->has_frame && lines_next(&callpath->lines, &line))
		callpath->has_frame = parse_frame(callpath, line);
}

void callpath_open(struct callpath *callpath, struct foreign *in)
{
	const char *name;

	callpath->stream = foreign_open_beside(in, ".callpath", &name);
	if (!callpath->stream)
		return;
	lines_begin(&callpath->lines, callpath->stream);
	read_ahead(callpath);
}

static uint32_t site_of(struct foreign *in, struct span function)
{
	char name[NAME_SIZE_MAX];
	size_t size = MIN(span_size(function), sizeof(name) - 1);

	memcpy(name, function.at, size);
	name[size] = '\0';
	return foreign_add_site(in, &(struct foreign_site){ .module = MST_NO_ID,
							    .function = name });
}

void callpath_find(struct callpath *callpath, struct foreign *in,
		   uint64_t sample, struct mst_window *window)
{
	window->stack = callpath->stack;
	window->stack_depth = 0;
	for (; callpath->has_frame && callpath->sample <= sample;
	     read_ahead(callpath))
		if (callpath->sample == sample &&
		    window->stack_depth < CALLPATH_DEPTH_MAX)
			callpath->stack[window->stack_depth++] =
				site_of(in, callpath->function);
}

void callpath_close(struct callpath *callpath)
{
	stream_close(callpath->stream);
}
