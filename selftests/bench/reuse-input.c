// SPDX-License-Identifier: GPL-2.0
/*
 * reuse-input TRACE REPEATS COPY [BLOCKS]
 *
 * Writes the accesses of TRACE's first thread, REPEATS times over, as the trace
 * COPY, and once as raw 64-bit block numbers. Prints the CPU nanoseconds that
 * the trace writer took for each access.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include <memsamp/trace.h>

#include "trace/bytes.h"
#include "trace/writer.h"
#include "util/clock.h"

#define BLOCK_SHIFT 6

static struct mst_writer *writer;
static uint32_t nr_sites;
static uint64_t nr_accesses, writer_ns;

static void copy_window(const struct mst_reader *reader,
			struct mst_window window, FILE *blocks)
{
	uint64_t start_ns;
	uint8_t block[8];

	for (; mst_get_site(reader, nr_sites); nr_sites++) {
		struct mst_site site = *mst_get_site(reader, nr_sites);

		site.module = MST_NO_ID;
		if (mst_writer_add_site(writer, &site))
			errx(1, "cannot write a site");
	}
	/* The copy has no code blocks. */
	window.path = NULL;
	window.path_length = 0;
	window.continues = true;
	window.end = MST_CAUSE_NONE;
	start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (mst_writer_add_window(writer, &window))
		errx(1, "cannot write a window");
	writer_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	nr_accesses += window.count;
	for (uint32_t i = 0; blocks && i < window.count; i++) {
		store_le64(block, window.addr[i] >> BLOCK_SHIFT);
		fwrite(block, sizeof(block), 1, blocks);
	}
}

static void copy_thread(const char *path, FILE *blocks)
{
	const struct mst_record *record;
	struct mst_window first = { 0 };
	struct mst_reader *reader;

	mst_open(path, &reader);
	while (reader && mst_next(reader, &record) > 0) {
		if (record->type != MST_RECORD_WINDOW)
			continue;
		if (!first.count)
			first = *record->window;
		if (record->window->tid == first.tid &&
		    record->window->space == first.space)
			copy_window(reader, *record->window, blocks);
	}
	if (mst_message(reader))
		errx(1, "%s: %s", path, mst_message(reader));
	mst_close(reader);
}

int main(int argc, char **argv)
{
	FILE *blocks = NULL;

	if (argc < 4)
		errx(2, "usage: reuse-input TRACE REPEATS COPY [BLOCKS]");
	if (argc > 4 && !(blocks = fopen(argv[4], "w")))
		err(1, "%s", argv[4]);
	if (mst_writer_open(creat(argv[3], 0600), &(struct mst_info){ 0 },
			    &writer))
		errx(1, "cannot write %s", argv[3]);
	for (int i = 0; i < atoi(argv[2]); i++)
		copy_thread(argv[1], i ? NULL : blocks);
	if (mst_writer_close(writer) || (blocks && fclose(blocks)))
		errx(1, "cannot finish writing");
	printf("%.1f\n", (double)writer_ns / (double)nr_accesses);
	return 0;
}
