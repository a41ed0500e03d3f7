// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/choice.h"
#include "util/alloc.h"

/* The further a source got, the more its reason tells the user. */
enum verdict {
	VERDICT_LACKS_OPTION,
	VERDICT_UNUSABLE,
	VERDICT_REFUSES,
	VERDICT_FITS,
};

struct trial {
	const char *name;
	enum verdict verdict;
	struct source_reason why;
};

static void __attribute__((format(printf, 2, 3)))
say(struct choice *choice, const char *format, ...)
{
	size_t length = strlen(choice->text);
	va_list args;

	va_start(args, format);
	vsnprintf(choice->text + length, sizeof(choice->text) - length, format,
		  args);
	va_end(args);
}

static uint32_t lacking(const struct source *source,
			const struct source_request *request)
{
	return source_options_of(request) & ~source->options;
}

static bool is_free(const struct source *source, pid_t pid,
		    const struct registry_list *sessions,
		    struct source_reason *why)
{
	for (size_t i = 0; source->is_exclusive && i < sessions->count; i++) {
		const struct session_state *state = &sessions->entries[i].state;

		if (sessions->entries[i].is_live && pid && state->pid == pid &&
		    !strcmp(state->source, source->name))
			return source_refuse(
				why,
				"session %d is already recording pid %d; end it with 'msctl stop %d'",
				state->id, pid, state->id);
	}
	return true;
}

static enum verdict judge(const struct source *source,
			  const struct source_request *request,
			  const struct registry_list *sessions,
			  struct source_reason *why)
{
	if (!source || lacking(source, request))
		return VERDICT_LACKS_OPTION;
	/* Page faults need none of the hardware that a probe looks for. */
	if (request->event != EVENT_PAGE_FAULTS && !source->probe(why))
		return VERDICT_UNUSABLE;
	if (!is_free(source, request->pid, sessions, why) ||
	    (source->honours && !source->honours(request, why)))
		return VERDICT_REFUSES;
	return VERDICT_FITS;
}

static void say_unusable(struct choice *choice, const char *name,
			 const char *reason)
{
	say(choice,
	    "cannot use source %s: %s; 'msctl doctor' lists those that work",
	    name, reason);
}

void choose_named(const struct source_entry *entry,
		  const struct source_request *request,
		  const struct registry_list *sessions, struct choice *choice)
{
	struct source_request named = *request;
	struct source_reason why;

	named.is_named = true;
	*choice = (struct choice){ 0 };
	if (!entry->source) {
		say_unusable(choice, entry->name, entry->absence);
		return;
	}
	switch (judge(entry->source, &named, sessions, &why)) {
	case VERDICT_LACKS_OPTION:
		say(choice,
		    "source %s cannot honour %s; leave that out, or let --source auto choose",
		    entry->name,
		    source_option_name(lacking(entry->source, request)));
		break;
	case VERDICT_UNUSABLE:
		say_unusable(choice, entry->name, why.text);
		break;
	case VERDICT_REFUSES:
		say(choice, "%s", why.text);
		break;
	case VERDICT_FITS:
		choice->source = entry->source;
		break;
	}
}

/* Names those options of the request that rule some source out. */
static void say_options(struct choice *choice, const struct source_entry *table,
			size_t count, const struct source_request *request,
			const char *joint)
{
	uint32_t options = 0;

	for (size_t i = 0; i < count; i++)
		if (table[i].source)
			options |= lacking(table[i].source, request);
	for (; options; options &= options - 1, joint = " with ")
		say(choice, "%s%s", joint, source_option_name(options));
}

/* An option of the request that no other source has, or 0. */
static uint32_t unique_options(const struct source_entry *table,
			       const struct source *source,
			       const struct source_request *request)
{
	const uint32_t of_one_source =
		OPTION_MODE | OPTION_ROI | OPTION_CALLEES | OPTION_PAGE_FAULTS;
	uint32_t options = source_options_of(request) & of_one_source;

	for (; table->name; table++)
		if (table->source && table->source != source)
			options &= ~table->source->options;
	return options;
}

static void explain_choice(struct choice *choice,
			   const struct source_entry *table,
			   const struct trial *trials, size_t chosen,
			   const struct source_request *request)
{
	uint32_t unique = unique_options(table, choice->source, request);
	size_t refuser = chosen;

	for (size_t i = 0; i < chosen; i++)
		if (trials[i].verdict == VERDICT_REFUSES)
			refuser = i;
	say(choice, "source %s (", choice->source->name);
	if (unique) {
		say(choice, "implied by %s", source_option_name(unique));
	} else if (refuser < chosen) {
		say(choice, "not %s: %s", trials[refuser].name,
		    trials[refuser].why.text);
	} else {
		say(choice, "the first that works here");
		say_options(choice, table, chosen, request, " and honours ");
	}
	say(choice, ")");
}

static bool say_the_same(const struct trial *a, const struct trial *b)
{
	return a->verdict == b->verdict && !strcmp(a->why.text, b->why.text);
}

/* Each reason once, after the names of the sources that gave it. */
static void say_reasons(struct choice *choice, struct trial *trials,
			size_t count, enum verdict verdict)
{
	const char *joint = ":";

	for (size_t i = 0; i < count; i++) {
		if (trials[i].verdict != verdict || !trials[i].name)
			continue;
		say(choice, "%s [%s", joint, trials[i].name);
		for (size_t other = i + 1; other < count; other++)
			if (say_the_same(&trials[i], &trials[other])) {
				say(choice, ", %s", trials[other].name);
				trials[other].name = NULL;
			}
		say(choice, "] %s", trials[i].why.text);
		joint = ";";
	}
}

static void explain_failure(struct choice *choice,
			    const struct source_entry *table,
			    struct trial *trials, size_t count,
			    const struct source_request *request)
{
	const struct trial *best = &trials[0];
	size_t nr_best = 0;

	for (size_t i = 0; i < count; i++)
		if (trials[i].verdict > best->verdict)
			best = &trials[i];
	for (size_t i = 0; i < count; i++)
		nr_best += trials[i].verdict == best->verdict;

	if (best->verdict == VERDICT_LACKS_OPTION) {
		say(choice, "no source");
		say_options(choice, table, count, request, " can honour ");
		say(choice, "; leave out what you can do without");
	} else if (best->verdict == VERDICT_UNUSABLE) {
		say(choice, "no source works here");
		say_options(choice, table, count, request, " for ");
		say_reasons(choice, trials, count, best->verdict);
		say(choice, "; see 'msctl doctor'");
	} else if (nr_best == 1) {
		say(choice, "%s", best->why.text);
	} else {
		say(choice, "no source can record this");
		say_reasons(choice, trials, count, best->verdict);
	}
}

void choose_first(const struct source_entry *table,
		  const struct source_request *request,
		  const struct registry_list *sessions, struct choice *choice)
{
	struct trial *trials;
	size_t count = 0;

	while (table[count].name)
		count++;
	trials = xcalloc(count, sizeof(*trials));
	*choice = (struct choice){ 0 };
	for (size_t i = 0; i < count && !choice->source; i++) {
		trials[i].name = table[i].name;
		trials[i].verdict = judge(table[i].source, request, sessions,
					  &trials[i].why);
		if (trials[i].verdict == VERDICT_FITS) {
			choice->source = table[i].source;
			explain_choice(choice, table, trials, i, request);
		}
	}
	if (!choice->source)
		explain_failure(choice, table, trials, count, request);
	free(trials);
}
