// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "msctl/commands.h"
#include "msctl/listing.h"
#include "msctl/verify.h"
#include "msctl/walk.h"

static const char help[] =
	"Usage: msctl doctor [--verify SOURCE] [--json]\n"
	"Say which sources of samples work on this machine, and why the others do not.\n"
	"'--source auto' takes the first that works and honours every option given.\n"
	"\n"
	"  --verify SOURCE  record a built-in workload whose loads are known, and check\n"
	"                   the addresses, their code, their order and their weights\n"
	"\nExamples:\n"
	"  msctl doctor\n"
	"  msctl doctor --verify pebs\n"
	"  msctl doctor --json | jq -r '.sources[] | select(.usable).name'\n";

static void print_json(void)
{
	json_t *sources = json_array();

	for (const struct source_entry *entry = source_table; entry->name;
	     entry++) {
		struct source_reason why;
		bool usable = source_is_usable(entry, &why);

		json_array_append_new(
			sources,
			json_pack("{ss sb so}", "name", entry->name, "usable",
				  usable, "reason", listing_text(why.text)));
	}
	listing_print_json(json_pack("{so}", "sources", sources));
}

static void print_table(void)
{
	printf("%-7s %-7s %s\n", "SOURCE", "USABLE", "REASON");
	for (const struct source_entry *entry = source_table; entry->name;
	     entry++) {
		struct source_reason why;
		bool usable = source_is_usable(entry, &why);

		printf("%-7s %-7s %s\n", entry->name, usable ? "yes" : "no",
		       why.text);
	}
}

static int verify(const char *name, bool json)
{
	const struct source_entry *entry = source_by_name(name);
	struct source_reason why;

	if (!entry)
		return usage_error("doctor", "there is no source '%s'", name);
	if (source_is_usable(entry, &why))
		return verify_source(entry->source, json);
	message("cannot use source %s: %s", name, why.text);
	return EXIT_FAILURE;
}

/* What --verify records. */
static int run_walk(const char *value)
{
	uint64_t loads = walk_run(value && !strcmp(value, WALK_ON_MODEL));

	if (!loads) {
		message("cannot map the walk's memory: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	printf("%" PRIu64 "\n", loads);
	return EXIT_SUCCESS;
}

int cmd_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "verify", required_argument, NULL, 'v' },
		{ WALK_OPTION, optional_argument, NULL, 'w' },
		{ 0 },
	};
	const char *source = NULL;
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) >= 0) {
		switch (option) {
		case 'h':
			fputs(help, stdout);
			return EXIT_SUCCESS;
		case 'j':
			json = true;
			break;
		case 'v':
			source = optarg;
			break;
		case 'w':
			return run_walk(optarg);
		default:
			return option_error(argv, option);
		}
	}
	if (optind < argc)
		return usage_error(argv[0], "unexpected '%s'", argv[optind]);
	if (source)
		return verify(source, json);
	if (json)
		print_json();
	else
		print_table();
	return EXIT_SUCCESS;
}
