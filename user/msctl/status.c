// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/listing.h"
#include "msctl/outcome.h"
#include "util/clock.h"

static const char help[] =
	"Usage: msctl status [--json]\n"
	"List your sessions (for root, everyone's) with the requested and actual ratio,\n"
	"the accesses seen and lost, the windows held back for want of room, and how often\n"
	"the source could not look. Warnings, and news of sessions that have ended by\n"
	"themselves, go to stderr.\n"
	"\nExamples:\n"
	"  msctl status\n"
	"  msctl status --json | jq '.sessions[].ratio.actual'\n";

static json_t *known(double value)
{
	return value > 0 ? json_real(value) : json_null();
}

static json_t *session_json(const struct session_state *state)
{
	const struct figures *figures = &state->figures;
	json_t *warnings = json_array();

	for (uint32_t i = 0; i < figures->nr_warnings; i++)
		json_array_append_new(warnings,
				      listing_text(figures->warnings[i]));
	/* clang-format off */
	return json_pack(
		"{si ss so sI so so so so sf so s{so so} s{sI sI} so s{sI sI} s{sI sf} sI so}",
		"id", state->id,
		"target", listing_target_name(state),
		"pid", state->pid ? json_integer(state->pid) : json_null(),
		"uid", (json_int_t)state->uid,
		"command", listing_text(state->command),
		"source", listing_text(state->source),
		"mode", *state->mode ? listing_text(state->mode) : json_null(),
		"file", listing_text(state->file),
		"seconds", (double)state->elapsed_ns / NS_PER_S,
		"budget", known(state->budget),
		"ratio",
			"requested", known(state->ratio),
			"actual", known(actual_ratio(state)),
		"seen",
			"accesses", (json_int_t)figures->seen,
			"windows", (json_int_t)figures->windows,
		"accesses", known(figures_accesses(figures, false)),
		"lost",
			"records", (json_int_t)figures->lost.records,
			"windows", (json_int_t)figures->lost.windows,
		"unseen",
			"count", (json_int_t)figures->unseen_count,
			"seconds", (double)figures->unseen_ns / NS_PER_S,
		"bytes", (json_int_t)figures->file_bytes,
		"warnings", warnings);
	/* clang-format on */
}

static void print_json(const struct registry_list *list)
{
	json_t *sessions = json_array();

	for (size_t i = 0; i < list->count; i++)
		if (list->entries[i].is_live)
			json_array_append_new(
				sessions,
				session_json(&list->entries[i].state));
	listing_print_json(json_pack("{so}", "sessions", sessions));
}

static void print_table(const struct registry_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->entries[i].is_live) {
			listing_print_sessions(list, stdout);
			return;
		}
	puts("No session is recording.");
}

static void tell_news(const struct registry_entry *entry)
{
	char prefix[32];

	snprintf(prefix, sizeof(prefix), "session %d: ", entry->state.id);
	if (entry->is_silent) {
		message("%sits collector does not answer; if it is stopped, 'kill -CONT %d'",
			prefix, entry->state.id);
	} else if (entry->is_live) {
		tell_warnings(&entry->state, prefix, 0);
	} else if (!entry->was_told && entry->owner == geteuid()) {
		tell_session_end(&entry->state);
		registry_mark_told(entry);
	}
}

int cmd_status(int argc, char **argv)
{
	struct registry_list list;
	bool json;
	int status = listing_parse(argc, argv, help, &json);

	if (status != LISTING_READY)
		return status;
	registry_read(&list);
	for (size_t i = 0; i < list.count; i++)
		tell_news(&list.entries[i]);
	if (json)
		print_json(&list);
	else
		print_table(&list);
	registry_list_free(&list);
	return EXIT_SUCCESS;
}
