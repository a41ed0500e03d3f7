// SPDX-License-Identifier: GPL-2.0
/*
 * list-faults FILE [sum]: what a trace holds of the pages that touch-pages.c touches.
 * With "sum", the number of points and their summed weight. Otherwise each
 * run of neighbouring pages, from one thread and one instruction, is a line:
 *
 *   FIRST-LAST KIND+SIZE FUNCTION MODULE PROCESS sSPACE tTHREAD
 *
 * Spaces and threads are numbered as they first appear. An address at the wrong
 * byte, or one that no mapping event covers, is an error.
 */
#include <err.h>
#include <memsamp/trace.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BASE UINT64_C(0x1000000000)
#define NR_PAGES 4096
#define PLACE 8
#define IDS_MAX 4096

static struct {
	char name[32];
	bool is_mapped;
} spaces[IDS_MAX];

static int number(uint32_t *known, uint32_t id)
{
	int i = 0;

	while (known[i] && known[i] != id)
		i++;
	known[i] = id;
	return i + 1;
}

static void take_event(const struct mst_event *event)
{
	size_t space = event->space % IDS_MAX;

	if (event->type == MST_EVENT_PROCESS)
		snprintf(spaces[space].name, sizeof(spaces[space].name), "%s",
			 event->process.command);
	if (event->type == MST_EVENT_MAPPING && event->mapping.start == BASE)
		spaces[space].is_mapped = true;
}

static void describe(const struct mst_reader *trace,
		     const struct mst_window *point, char *text, size_t size)
{
	static uint32_t space_ids[IDS_MAX], tids[IDS_MAX];
	const struct mst_site *site = mst_get_site(trace, *point->site);
	const struct mst_module *module = mst_get_module(trace, site->module);
	const char *file = module ? module->path : "-";

	file = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
	snprintf(text, size, "%s%u %s %.*s %s s%d t%d",
		 site->kind == MST_STORE ? "store" : "load", site->size,
		 site->function ? site->function : "-", (int)strcspn(file, " "),
		 file, spaces[point->space % IDS_MAX].name,
		 number(space_ids, point->space), number(tids, point->tid));
}

int main(int argc, char **argv)
{
	long page_size = sysconf(_SC_PAGESIZE), first = -1, last = -1;
	char run[512] = "", text[sizeof(run)];
	const struct mst_record *record;
	struct mst_reader *trace;
	double count = 0, weight = 0;

	if (argc < 2 || mst_open(argv[1], &trace))
		errx(1, "cannot open the trace");
	while (mst_next(trace, &record) > 0) {
		const struct mst_window *point = record->window;
		uint64_t page;

		if (record->type == MST_RECORD_EVENT)
			take_event(record->event);
		if (record->type != MST_RECORD_WINDOW ||
		    (page = (*point->addr - BASE) / page_size) >= NR_PAGES)
			continue;
		if (*point->addr % page_size != PLACE ||
		    !spaces[point->space % IDS_MAX].is_mapped)
			errx(1, "page %ld: wrong byte, or not mapped",
			     (long)page);
		count++;
		weight += point->weight;
		if (argc > 2)
			continue;
		describe(trace, point, text, sizeof(text));
		/* A fault that the kernel had to retry may come twice. */
		if (strcmp(text, run) != 0 || page - last > 1) {
			if (first >= 0)
				printf("%ld-%ld %s\n", first, last, run);
			strcpy(run, text);
			first = page;
		}
		last = page;
	}
	if (first >= 0)
		printf("%ld-%ld %s\n", first, last, run);
	if (argc > 2)
		printf("%.0f %.0f\n", count, weight);
	return !mst_is_complete(trace);
}
