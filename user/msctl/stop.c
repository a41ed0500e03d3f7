// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/listing.h"
#include "msctl/outcome.h"
#include "msctl/values.h"

static const char help[] =
	"Usage: msctl stop [ID | --pid PID | --all]\n"
	"End a session, and return once its file is complete. The target goes on at\n"
	"native speed. With one session there is no need to name it. For a session that\n"
	"has ended by itself, say how it went.\n\n"
	"  -p, --pid PID  the sessions that record this process\n"
	"  --all          all of your sessions; for root, everyone's\n"
	"\nExamples:\n"
	"  msctl stop\n"
	"  id=$(msctl start --pid 1234); sleep 10; msctl stop $id\n";

struct selection {
	pid_t id;
	pid_t pid;
	bool all;
};

static int parse(int argc, char **argv, struct selection *selection)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ "pid", required_argument, NULL, 'p' },
		{ 0 },
	};
	int option, choices = 0;

	for (; (option = getopt_long(argc, argv, ":hp:", options, NULL)) >= 0;
	     choices++) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option == 'a')
			selection->all = true;
		else if (option != 'p')
			return option_error(argv, option);
		else if (!value_parse_pid(optarg, &selection->pid))
			return usage_error(argv[0], "bad --pid '%s'", optarg);
	}
	if (choices + argc - optind > 1)
		return usage_error(argv[0], "give one of ID, --pid and --all");
	if (optind < argc && !value_parse_pid(argv[optind], &selection->id))
		return usage_error(argv[0], "bad session id '%s'",
				   argv[optind]);
	return LISTING_READY;
}

static bool is_selected(const struct selection *selection,
			const struct registry_entry *entry, bool live)
{
	if (entry->is_live != live)
		return false;
	if (selection->id)
		return entry->state.id == selection->id;
	/* News of other users' ended sessions is for them. */
	if (!live && entry->owner != geteuid())
		return false;
	return !selection->pid || entry->state.pid == selection->pid;
}

static size_t count_selected(const struct selection *selection,
			     const struct registry_list *list, bool live)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += is_selected(selection, &list->entries[i], live);
	return count;
}

static bool stop_session(struct registry_entry *entry)
{
	if (entry->is_live && !entry->is_silent)
		registry_ask(entry, REQUEST_STOP);
	if (entry->is_live) {
		message("session %d: its collector does not answer; end it with 'kill %d; kill -CONT %d'",
			entry->state.id, entry->state.id, entry->state.id);
		return false;
	}
	registry_forget(entry->folder, entry->state.id);
	return tell_session_end(&entry->state);
}

static int tell_none(const struct selection *selection)
{
	if (selection->id)
		message("there is no session %d; 'msctl status' lists them",
			selection->id);
	else if (selection->pid)
		message("no session is recording pid %d; 'msctl status' lists them",
			selection->pid);
	else
		message("no session is recording; 'msctl start' begins one");
	return selection->all ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int stop_selected(const struct selection *selection,
			 struct registry_list *list)
{
	size_t nr_live = count_selected(selection, list, true);
	int status = EXIT_SUCCESS;

	if (nr_live > 1 && !selection->all && !selection->pid) {
		message("%zu sessions are recording; give an ID, --pid or --all",
			nr_live);
		listing_print_sessions(list, stderr);
		return EXIT_USAGE;
	}
	if (!nr_live && !count_selected(selection, list, false))
		return tell_none(selection);
	for (size_t i = 0; i < list->count; i++) {
		struct registry_entry *entry = &list->entries[i];

		if ((is_selected(selection, entry, nr_live) ||
		     (selection->all &&
		      is_selected(selection, entry, false))) &&
		    !stop_session(entry))
			status = EXIT_FAILURE;
	}
	return status;
}

int cmd_stop(int argc, char **argv)
{
	struct selection selection = { 0 };
	struct registry_list list;
	int status = parse(argc, argv, &selection);

	if (status != LISTING_READY)
		return status;
	registry_read(&list);
	status = stop_selected(&selection, &list);
	registry_list_free(&list);
	return status;
}
