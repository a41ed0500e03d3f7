// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "record/source.h"

/* clang-format off */
#ifdef __x86_64__
#define X86_SOURCE(name) { #name, &name##_source, NULL }
#else
#define X86_SOURCE(name) { #name, NULL, "it needs an x86-64 machine" }
#endif
/* clang-format on */

const struct source_entry source_table[] = {
	X86_SOURCE(pt),
	X86_SOURCE(pebs),
	{ "power8", &power8_source, NULL },
	X86_SOURCE(burst),
	{ "perf", &perf_source, NULL },
	X86_SOURCE(step),
	{ 0 },
};

bool source_refuse(struct source_reason *why, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(why->text, sizeof(why->text), format, args);
	va_end(args);
	return false;
}

const struct source_entry *source_by_name(const char *name)
{
	for (const struct source_entry *entry = source_table; entry->name;
	     entry++)
		if (!strcmp(name, entry->name))
			return entry;
	return NULL;
}

bool source_is_usable(const struct source_entry *entry,
		      struct source_reason *why)
{
	if (entry->source)
		return entry->source->probe(why);
	return source_refuse(why, "%s", entry->absence);
}

uint32_t source_options_of(const struct source_request *request)
{
	static const uint32_t of_target[] = {
		[TARGET_CGROUP] = OPTION_CGROUP,
		[TARGET_ALL] = OPTION_ALL,
	};
	static const uint32_t of_event[] = {
		[EVENT_LATENCY] = OPTION_LATENCY,
		[EVENT_L1_MISS] = OPTION_L1_MISS,
		[EVENT_LLC_MISS] = OPTION_LLC_MISS,
		[EVENT_PAGE_FAULTS] = OPTION_PAGE_FAULTS,
	};
	uint32_t options =
		of_target[request->target] | of_event[request->event];

	if (request->event == EVENT_ACCESSES &&
	    request->loads != request->stores)
		options |= request->loads ? OPTION_LOADS : OPTION_STORES;
	return options | (request->has_mode ? OPTION_MODE : 0) |
	       (request->roi ? OPTION_ROI : 0) |
	       (request->callees ? OPTION_CALLEES : 0) |
	       (request->budget ? OPTION_BUDGET : 0) |
	       (request->nr_functions ? OPTION_FUNCTION : 0) |
	       (request->window > 1 ? OPTION_WINDOW : 0) |
	       (request->ratio ? OPTION_RATIO : 0);
}

const char *source_option_name(uint32_t options)
{
	/* In the order of enum source_option. */
	static const char *const names[] = {
		"--mode",	    "--roi",
		"--callees",	    "--all",
		"--cgroup",	    "--budget",
		"--event latency",  "--event l1-miss",
		"--event llc-miss", "--event page-faults",
		"--event loads",    "--event stores",
		"--function",	    "--window",
		"--ratio",
	};

	return names[__builtin_ctz(options)];
}
