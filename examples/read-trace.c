// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the loads and stores in a trace.
 *
 *   cc read-trace.c $(pkg-config --cflags --libs memsamp) -o read-trace
 */
#include <inttypes.h>
#include <stdio.h>

#include <memsamp/trace.h>

static int count_accesses(struct mst_reader *reader)
{
	const struct mst_record *record;
	uint64_t loads = 0, stores = 0;
	int result;

	while ((result = mst_next(reader, &record)) > 0) {
		if (record->type != MST_RECORD_WINDOW)
			continue;
		for (uint32_t i = 0; i < record->window->count; i++) {
			uint32_t id = record->window->site[i];

			if (mst_get_site(reader, id)->kind == MST_LOAD)
				loads++;
			else
				stores++;
		}
	}
	if (result == 0)
		printf("%" PRIu64 " loads, %" PRIu64 " stores\n", loads,
		       stores);
	return result;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : "memsamp.mst";
	struct mst_reader *reader;
	int error = mst_open(path, &reader);

	if (!error)
		error = count_accesses(reader);
	if (mst_message(reader)) /* an error, or a file that was cut short */
		fprintf(stderr, "%s: %s\n", path, mst_message(reader));
	mst_close(reader);
	return error ? 1 : 0;
}
