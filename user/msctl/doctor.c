// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "msctl/commands.h"
#include "msctl/listing.h"

static const char help[] =
	"Usage: msctl doctor [--json]\n"
	"Say which sources of samples work on this machine, and why the others do not.\n"
	"'--source auto' takes the first that works and honours every option given.\n"
	"\nExamples:\n"
	"  msctl doctor\n"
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

int cmd_doctor(int argc, char **argv)
{
	bool json;
	int status = listing_parse(argc, argv, help, &json);

	if (status != LISTING_READY)
		return status;
	if (json)
		print_json();
	else
		print_table();
	return EXIT_SUCCESS;
}
