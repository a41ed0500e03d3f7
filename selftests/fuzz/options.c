// SPDX-License-Identifier: GPL-2.0
/* The values of options: a line of input is one --NAME=VALUE. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "msctl/values.h"
#include "util/alloc.h"

#define WORDS_MAX 16
#define NR_ROWS 24

/* None of these names a file to read or to write. */
static bool is_harmless(const char *option)
{
	static const char *const names[] = {
		"affinity",	"all",		 "anonymous",	  "block",
		"by",		"cache",	 "caches",	  "csv",
		"depth",	"fail-on",	 "far-share",	  "far-step",
		"format",	"function",	 "hot",		  "json",
		"load-address", "loads",	 "max-length",	  "memory",
		"method",	"min-distances", "min-instances", "no-merge",
		"object",	"radix",	 "ratio",	  "stores",
		"strict",	"symbol",	 "tid",		  "time",
		"top",		"unit-step",	 "vector",	  "view",
		"within",
	};
	size_t length = strcspn(option, "=");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (length == 2 + strlen(names[i]) &&
		    !strncmp(option, "--", 2) &&
		    !strncmp(option + 2, names[i], length - 2))
			return true;
	return false;
}

static void put_trace(void)
{
	char text[NR_ROWS * 32] = "ip,addr,kind,size,tid\n";

	for (int i = 0; i < NR_ROWS; i++)
		sprintf(text + strlen(text), "0x%x,0x%x,%s,8,%d\n",
			0x1000 + i % 3, 0x8000 + i * i % 17 * 200,
			i % 3 ? "load" : "store", 1 + i / 16);
	put_file("in", (struct input_bytes){ (uint8_t *)text, strlen(text) });
}

/* Those of record and start, which cannot be run here. */
static void parse_values(const char *text)
{
	uint64_t wide;
	uint32_t narrow;
	double share;
	pid_t pid;

	if (value_parse_ratio(text, &share) && !(share > 0 && share <= 1))
		finding("the ratio '%s' is %g", text, share);
	if (value_parse_percent(text, &share) && !(share > 0 && share <= 1))
		finding("the percentage '%s' is %g", text, share);
	if ((value_parse_duration(text, &wide) && !wide) ||
	    (value_parse_window(text, &narrow) && !narrow) ||
	    (value_parse_cycles(text, &narrow) && !narrow) ||
	    (value_parse_pid(text, &pid) && pid <= 0))
		finding("'%s' passes as nothing", text);
	value_parse_seed(text, &wide);
}

bool fuzz_options(const struct target *target, struct input_bytes input,
		  uint8_t choice)
{
	static char *const starts[][4] = {
		{ "report", "in" },	   { "diff", "in", "in" },
		{ "patterns", "in" },	   { "estimate", "in", "in" },
		{ "export", "in", "-o-" }, { "import", "in", "-o-" },
	};
	char *text = text_of(input), *rest = text, *argv[WORDS_MAX + 1] = { 0 };
	char *const *start = starts[choice % ARRAY_SIZE(starts)];
	bool is_accepted;
	int argc = 0;

	(void)target;
	while (*start)
		argv[argc++] = *start++;
	while (rest && argc < WORDS_MAX) {
		char *line = strsep(&rest, "\n");

		if (is_harmless(line))
			argv[argc++] = line;
		else
			parse_values(line);
	}
	put_trace();
	is_accepted = run_words(argc, argv);
	free(text);
	return is_accepted;
}
