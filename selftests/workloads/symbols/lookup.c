// SPDX-License-Identifier: GPL-2.0
/*
 * The symbolizer on the command line. Numbers are hexadecimal file offsets.
 *
 *   lookup FILE        for each offset on stdin: FUNCTION|FILE:LINE|... outwards
 *   lookup FILE NAME   START END entry|inside, for each range of the function
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

static void resolve_each(struct symbol_file *file)
{
	struct mst_frame frames[SYMBOL_MAX_FRAMES];
	uint64_t offset;

	while (scanf("%" SCNx64, &offset) == 1) {
		size_t count = symbol_resolve(file, offset, frames);

		for (size_t i = 0; i < count; i++)
			printf("%s|%s:%u%c",
			       frames[i].function ? frames[i].function : "??",
			       frames[i].file ? basename(frames[i].file) : "??",
			       frames[i].line, i + 1 < count ? '|' : '\n');
	}
}

static void find(struct symbol_file *file, const char *name)
{
	struct symbol_range *ranges;
	size_t count = symbol_find_function(file, name, &ranges);

	for (size_t i = 0; i < count; i++)
		printf("%" PRIx64 " %" PRIx64 " %s\n", ranges[i].start,
		       ranges[i].end, ranges[i].is_entry ? "entry" : "inside");
	free(ranges);
}

int main(int argc, char **argv)
{
	struct symbol_file *file;

	if (argc < 2)
		return 2;
	file = symbol_open(open(argv[1], O_RDONLY), argv[1]);
	if (argc > 2)
		find(file, argv[2]);
	else
		resolve_each(file);
	symbol_close(file);
	return 0;
}
