// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "record/source.h"

#define NOT_YET(what) "this version of memsamp has no support for " what

const struct source_entry source_table[] = {
	{ "pt", NULL, NOT_YET("Intel Processor Trace") },
	{ "pebs", NULL, NOT_YET("Intel PEBS") },
	{ "power8", NULL, NOT_YET("POWER8 sampling") },
#ifdef __x86_64__
	{ "burst", &burst_source, NULL },
#else
	{ "burst", NULL, "it translates x86-64 code only" },
#endif
	{ "perf", NULL, NOT_YET("sampling through perf events") },
	{ "step", NULL, NOT_YET("stepping from the kernel") },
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

bool source_is_usable(const struct source_entry *entry,
		      struct source_reason *why)
{
	if (entry->source)
		return entry->source->probe(why);
	return source_refuse(why, "%s", entry->absence);
}
