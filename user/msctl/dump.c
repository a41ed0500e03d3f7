// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "msctl/commands.h"
#include "msctl/reading.h"
#include "report/words.h"
#include "util/digits.h"

#define ROW_MAX 256

static const char help[] =
	"Usage: msctl dump [FILE]\n"
	"Print every access in FILE (default " DEFAULT_TRACE
	"; - is stdin) as CSV.\n"
	"\n"
	"Columns:\n"
	"  window    counts from 0; the rows of one window are consecutive accesses\n"
	"  pid, tid  the process and the thread\n"
	"  ip, addr  the instruction and the data, in hexadecimal\n"
	"  size      in bytes; 0 if unknown, as is an ip or an id of 0\n"
	"  kind      load or store\n"
	"  weight    how many accesses the row stands for; empty if that is unknown,\n"
	"            as for samples of time or of events such as misses\n"
	"\n"
	"Examples:\n"
	"  msctl dump | head\n"
	"  msctl dump run.mst | awk -F, '$7 == \"store\" { print $5 }'\n";

/* Most windows weigh what the last did, and points come by the million. */
static const char *weight_text(const struct mst_window *window)
{
	static struct words words = { "0" };
	static double last;
	double weight = window->weight / window->count;

	if (window->unit != MST_UNIT_ACCESSES)
		return "";
	if (weight != last)
		words = words_exact(weight);
	last = weight;
	return words.text;
}

/* Rows are made in place: stdio would copy each, and write 4 KiB at a time. */
struct rows {
	char *at;
	char bytes[1 << 16];
	/* What starts a row, which is mostly as in the last. */
	uint32_t pid;
	uint32_t tid;
	size_t task_size;
	char task[32];
};

static void flush(struct rows *out)
{
	fwrite(out->bytes, 1, out->at - out->bytes, stdout);
	out->at = out->bytes;
}

static void set_task(struct rows *out, uint32_t pid, uint32_t tid)
{
	char *end = put_decimal(stpcpy(out->task, ","), pid);

	end = put_decimal(stpcpy(end, ","), tid);
	out->task_size = stpcpy(end, ",0x") - out->task;
	out->pid = pid;
	out->tid = tid;
}

static void dump_window(struct rows *out, const struct mst_reader *reader,
			const struct mst_window *window, uint64_t number)
{
	const char *weight = weight_text(window);

	if (window->pid != out->pid || window->tid != out->tid)
		set_task(out, window->pid, window->tid);
	for (uint32_t i = 0; i < window->count; i++) {
		const struct mst_site *site =
			mst_get_site(reader, window->site[i]);
		char *at = put_decimal(out->at, number);

		memcpy(at, out->task, sizeof(out->task));
		at = put_hex(at + out->task_size, site->ip);
		at = put_hex(stpcpy(at, ",0x"), window->addr[i]);
		at = put_decimal(stpcpy(at, ","),
				 window->size ? window->size[i] : site->size);
		at = site->kind == MST_LOAD ? stpcpy(at, ",load,") :
					      stpcpy(at, ",store,");
		for (const char *c = weight; *c; c++)
			*at++ = *c;
		*at++ = '\n';
		out->at = at;
		if (at + ROW_MAX > out->bytes + sizeof(out->bytes))
			flush(out);
	}
}

static int dump(const char *path)
{
	const struct mst_record *record;
	struct foreign_options options = { .without_names = true };
	static struct rows out = { .at = out.bytes };
	struct reading reading;
	uint64_t number = 0;

	if (!reading_open(&reading, path, &options, true))
		return EXIT_FAILURE;
	puts("window,pid,tid,ip,addr,size,kind,weight");
	set_task(&out, 0, 0);
	while (!ferror_unlocked(stdout) && (record = reading_next(&reading)))
		if (record->type == MST_RECORD_WINDOW && record->window->count)
			dump_window(&out, reading.reader, record->window,
				    number++);
	flush(&out);
	reading_close(&reading);
	return reading.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_dump(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option = getopt_long(argc, argv, ":h", options, NULL);

	if (option == 'h') {
		fputs(help, stdout);
		return EXIT_SUCCESS;
	}
	if (option != -1)
		return option_error(argv, option);
	if (argc - optind > 1)
		return usage_error(argv[0], "give one file, not %d",
				   argc - optind);
	return dump(optind < argc ? argv[optind] : DEFAULT_TRACE);
}
