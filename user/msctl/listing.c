// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>

#include "msctl/commands.h"
#include "msctl/listing.h"
#include "msctl/outcome.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/words.h"

#define JSON_DIGITS 15

int listing_parse(int argc, char **argv, const char *help, bool *json)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	*json = false;
	while ((option = getopt_long(argc, argv, ":h", options, NULL)) == 'j')
		*json = true;
	if (option == 'h') {
		fputs(help, stdout);
		return EXIT_SUCCESS;
	}
	if (option >= 0)
		return option_error(argv, option);
	if (optind < argc)
		return usage_error(argv[0], "unexpected '%s'", argv[optind]);
	return LISTING_READY;
}

json_t *listing_text(const char *text)
{
	json_t *string = json_string(text);
	char *ascii;

	if (string)
		return string;
	ascii = xstrdup(text);
	for (char *letter = ascii; *letter; letter++)
		if (*letter & 0x80)
			*letter = '?';
	string = json_string(ascii);
	free(ascii);
	return string;
}

void listing_print_json(json_t *root)
{
	json_dumpf(root, stdout,
		   JSON_INDENT(2) | JSON_REAL_PRECISION(JSON_DIGITS));
	putchar('\n');
	json_decref(root);
}

const char *listing_target_name(const struct session_state *state)
{
	static const char *const names[] = {
		[TARGET_PROCESS] = "process",
		[TARGET_CGROUP] = "cgroup",
		[TARGET_ALL] = "all",
	};

	return names[state->target];
}

static void print_session(const struct session_state *state, FILE *out)
{
	const struct figures *figures = &state->figures;
	double actual = actual_ratio(state);
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", state->pid);
	fprintf(out,
		"%-8d %-8s %-6s %-11s %7.1fs %9s %9s %12s %5s %5s %6s  %s\n",
		state->id, state->pid ? pid : listing_target_name(state),
		state->source, *state->mode ? state->mode : "-",
		(double)state->elapsed_ns / NS_PER_S,
		state->ratio ? words_ratio(state->ratio).text : "auto",
		actual ? words_ratio(actual).text : "unknown",
		words_count(figures->seen).text,
		words_count(figures->lost.records).text,
		words_count(figures->lost.windows).text,
		words_count(figures->unseen_count).text,
		short_path(state->file));
}

void listing_print_sessions(const struct registry_list *list, FILE *out)
{
	fprintf(out, "%-8s %-8s %-6s %-11s %8s %9s %9s %12s %5s %5s %6s  %s\n",
		"ID", "PID", "SOURCE", "MODE", "TIME", "REQUESTED", "ACTUAL",
		"SEEN", "LOST", "HELD", "UNSEEN", "FILE");
	for (size_t i = 0; i < list->count; i++)
		if (list->entries[i].is_live)
			print_session(&list->entries[i].state, out);
}
