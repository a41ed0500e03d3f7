// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "msctl/commands.h"
#include "msctl/reading.h"
#include "util/digits.h"
#include "util/words.h"

#define ROW_MAX 256
#define NR_RECENT_SITES 2048
#define SIZE_OF_SITE UINT64_MAX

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

/* Part of a row that many rows share. A copy of fixed size needs no call. */
struct piece {
	char text[31];
	uint8_t size;
};

struct site_pieces {
	uint32_t id; /* plus 1 */
	uint64_t size; /* of the access, or SIZE_OF_SITE */
	struct piece before_addr;
	struct piece after_addr;
};

/* Rows are made in place: stdio would copy each, and write 4 KiB at a time. */
struct rows {
	char *at;
	char bytes[1 << 16];

	uint64_t window;
	struct piece hundreds; /* of that number */
	uint32_t pid;
	uint32_t tid;
	struct piece task;
	struct site_pieces sites[NR_RECENT_SITES];
};

static void end_piece(struct piece *piece, const char *end)
{
	piece->size = end - piece->text;
}

static char *put_piece(char *at, const struct piece *piece)
{
	memcpy(at, piece, sizeof(*piece));
	return at + piece->size;
}

static void flush(struct rows *out)
{
	fwrite(out->bytes, 1, out->at - out->bytes, stdout);
	out->at = out->bytes;
}

static void set_task(struct rows *out, uint32_t pid, uint32_t tid)
{
	char *end = put_decimal(stpcpy(out->task.text, ","), pid);

	end = put_decimal(stpcpy(end, ","), tid);
	end_piece(&out->task, stpcpy(end, ",0x"));
	out->pid = pid;
	out->tid = tid;
}

static const struct site_pieces *pieces_of(struct rows *out,
					   const struct mst_reader *reader,
					   const struct mst_window *window,
					   uint32_t i)
{
	uint32_t id = window->site[i];
	struct site_pieces *pieces = &out->sites[id % NR_RECENT_SITES];
	uint64_t size = window->size ? window->size[i] : SIZE_OF_SITE;
	const struct mst_site *site;
	char *end;

	if (pieces->id == id + 1 && pieces->size == size)
		return pieces;
	site = mst_get_site(reader, id);
	pieces->id = id + 1;
	pieces->size = size;
	end = put_hex(pieces->before_addr.text, site->ip);
	end_piece(&pieces->before_addr, stpcpy(end, ",0x"));
	end = put_decimal(stpcpy(pieces->after_addr.text, ","),
			  window->size ? size : site->size);
	end_piece(&pieces->after_addr,
		  stpcpy(end, site->kind == MST_LOAD ? ",load," : ",store,"));
	return pieces;
}

static char *put_window(const struct rows *out, char *at)
{
	unsigned int rest = out->window % 100;

	at = put_piece(at, &out->hundreds);
	if (out->window >= 10)
		*at++ = (char)('0' + rest / 10);
	*at++ = (char)('0' + rest % 10);
	return at;
}

static void count_window(struct rows *out)
{
	if (++out->window % 100 == 0)
		end_piece(&out->hundreds,
			  put_decimal(out->hundreds.text, out->window / 100));
}

static void dump_window(struct rows *out, const struct mst_reader *reader,
			const struct mst_window *window)
{
	const char *weight = weight_text(window);

	if (window->pid != out->pid || window->tid != out->tid)
		set_task(out, window->pid, window->tid);
	for (uint32_t i = 0; i < window->count; i++) {
		const struct site_pieces *site =
			pieces_of(out, reader, window, i);
		char *at = put_piece(put_window(out, out->at), &out->task);

		at = put_hex(put_piece(at, &site->before_addr),
			     window->addr[i]);
		at = put_piece(at, &site->after_addr);
		for (const char *c = weight; *c; c++)
			*at++ = *c;
		*at++ = '\n';
		out->at = at;
		if (at + ROW_MAX > out->bytes + sizeof(out->bytes))
			flush(out);
	}
	count_window(out);
}

static int dump(const char *path)
{
	const struct mst_record *record;
	struct foreign_options options = { .without_names = true };
	static struct rows out;
	struct reading reading;

	if (!reading_open(&reading, path, &options, true))
		return EXIT_FAILURE;
	puts("window,pid,tid,ip,addr,size,kind,weight");
	out.at = out.bytes;
	set_task(&out, 0, 0);
	while (!ferror_unlocked(stdout) && (record = reading_next(&reading)))
		if (record->type == MST_RECORD_WINDOW && record->window->count)
			dump_window(&out, reading.reader, record->window);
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
