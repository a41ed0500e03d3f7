// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a script on stdin into a trace on stdout, in the mode that an argument
 * names. Sites lie in $SOURCE_FILE, or /src/app.c. With $SHOWS_STORES, its
 * source says that it can. Its lines:
 *
 *   site load|store LINE FUNCTION    the rest of the line names the function
 *   proxy IMPLIED_LOADS FUNCTION     a site too
 *   constant LINE FUNCTION           a load that its source knows for constant
 *   again                            the last site, as another process has it
 *   window SPACE TID MILLISECOND WEIGHT counted|timed|ns|events CONTINUES END
 *   SITE ADDRESS [LATENCY LEVEL]     an access of that window, with WEIGHT
 *   idle NS                          a window with no access
 *   totals TID ACCESSES counted|timed
 *   unseen CAUSE COUNT NS
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/writer.h"

#define MILLISECOND UINT64_C(1000000)

static struct mst_writer *writer;
static uint32_t site[MST_WINDOW_MAX];
static uint64_t addr[MST_WINDOW_MAX];
static uint32_t latency[MST_WINDOW_MAX];
static uint32_t level[MST_WINDOW_MAX];
static struct mst_window window = { .site = site, .addr = addr };

static void must(int error)
{
	if (error)
		errx(1, "%s", strerror(-error));
}

static enum mst_origin origin_of(const char *word)
{
	return strcmp(word, "timed") ? MST_ORIGIN_COUNTED : MST_ORIGIN_TIMED;
}

/* Each window gets a chunk, so that a cut file keeps some. */
static void end_window(void)
{
	if (!window.count)
		return;
	window.weight *= window.count;
	must(mst_writer_add_window(writer, &window));
	must(mst_writer_flush(writer));
	window.count = 0;
}

static bool take_site(const char *line)
{
	static uint64_t ip = 0x1000;
	struct mst_site new = { .module = MST_NO_ID,
				.file = getenv("SOURCE_FILE") ?: "/src/app.c" };
	static struct mst_site last;
	char kind[8] = "load";
	int rest = 0;

	if (!strcmp(line, "again")) {
		must(mst_writer_add_site(writer, &last));
		return true;
	}
	if (sscanf(line, "constant %" SCNu32 " %n", &new.line, &rest) == 1)
		new.static_class = MST_CLASS_CONSTANT;
	else if (sscanf(line, "site %7s %" SCNu32 " %n", kind, &new.line,
			&rest) != 2 &&
		 sscanf(line, "proxy %" SCNu32 " %n", &new.implied_loads,
			&rest) != 1)
		return false;
	new.kind = strcmp(kind, "load") ? MST_STORE : MST_LOAD;
	new.function = line + rest;
	new.ip = ip++;
	new.size = 8;
	must(mst_writer_add_site(writer, &new));
	free((char *)last.function);
	last = new;
	last.function = strdup(new.function);
	return true;
}

static bool take_window(const char *line)
{
	char origin[8];
	int continues;

	if (sscanf(line,
		   "window %" SCNu32 " %" SCNu32 " %" SCNu64 " %lf %7s %d %u",
		   &window.space, &window.tid, &window.start_ns, &window.weight,
		   origin, &continues, &window.end) != 7)
		return false;
	window.pid = window.space;
	window.end_ns = window.start_ns *= MILLISECOND;
	window.continues = continues;
	window.unit = !strcmp(origin, "ns")	? MST_UNIT_NANOSECONDS :
		      !strcmp(origin, "events") ? MST_UNIT_EVENTS :
						  MST_UNIT_ACCESSES;
	window.origin = origin_of(origin);
	window.period_ns = window.origin == MST_ORIGIN_TIMED ? MILLISECOND : 0;
	return true;
}

static bool take_idle(const char *line)
{
	struct mst_window idle = { .unit = MST_UNIT_NANOSECONDS };

	if (sscanf(line, "idle %lf", &idle.weight) != 1)
		return false;
	must(mst_writer_add_window(writer, &idle));
	return true;
}

static bool take_event(const char *line)
{
	struct mst_event event = { .type = MST_EVENT_TOTALS };
	char origin[8];

	if (sscanf(line, "totals %" SCNu32 " %" SCNu64 " %7s", &event.tid,
		   &event.totals.accesses, origin) == 3)
		event.totals.origin = origin_of(origin);
	else if (sscanf(line, "unseen %u %" SCNu64 " %" SCNu64,
			&event.unseen.cause, &event.unseen.count,
			&event.unseen.ns) == 3)
		event.type = MST_EVENT_UNSEEN;
	else
		return false;
	must(mst_writer_add_event(writer, &event));
	return true;
}

static bool take_access(const char *line)
{
	uint32_t i = window.count;
	int fields;

	if (i == MST_WINDOW_MAX)
		return false;
	fields = sscanf(line, "%" SCNu32 " %" SCNu64 " %" SCNu32 " %" SCNu32,
			&site[i], &addr[i], &latency[i], &level[i]);
	if (fields < 2)
		return false;
	window.latency = fields == 4 ? latency : NULL;
	window.level = fields == 4 ? level : NULL;
	window.count++;
	return true;
}

int main(int argc, char **argv)
{
	const struct mst_info info = { .source = "script",
				       .mode = argc > 1 ? argv[1] : NULL,
				       .command = "app",
				       .capabilities = getenv("SHOWS_STORES") ?
							       MST_CAN_STORES :
							       0 };
	char line[4096];

	must(mst_writer_open(STDOUT_FILENO, &info, &writer));
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (take_access(line))
			continue;
		end_window();
		if (!take_site(line) && !take_window(line) &&
		    !take_idle(line) && !take_event(line))
			errx(1, "cannot understand '%s'", line);
	}
	end_window();
	must(mst_writer_close(writer));
	return 0;
}
