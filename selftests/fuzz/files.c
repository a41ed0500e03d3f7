// SPDX-License-Identifier: GPL-2.0
/* The targets that hand files to a command. */
#include <string.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "fuzz.h"
#include "util/alloc.h"

#define PICK(array, choice) ((array)[(choice) % ARRAY_SIZE(array)])

/* Each view, in each form, and then every other command that reads a trace. */
bool fuzz_trace(const struct target *target, struct input_bytes input,
		uint8_t choice)
{
	static const char *const forms[] = { "--top=3", "--json", "--csv",
					     "--block=4k" };
	static const char *const lines[] = {
		"report in",
		"report in --html -",
		"report in in --view summary,ranks,objects,mrc,flow,paths",
		"report in --time 1us:2 --view summary,time --depth all",
		"report in --function main --stores --view functions,reuse",
		"report in --object table --view objects,lines",
		"report in --view metrics --by function,line,object,thread,interval",
		"report in --view regions --affinity all --hot 0.1",
		"report in --view summary --method extent",
		"report in --view summary --method resident",
		"report in --view summary --method two-ratio",
		"dump in",
		"import in -o -",
		"export in --format drmemtrace -o -",
		"export in --format lackey -o -",
		"merge in in -o -",
		"merge --summary in -o -",
		"diff in in --fail-on misses@L1>1%",
		"diff in in --json",
		"patterns in --min-instances 2 --min-distances 1 --symbol none --all",
		"patterns in --min-instances 2 --min-distances 1 --symbol none -o -",
		"patterns in --min-instances 2 --min-distances 1 --symbol none --json",
		"estimate --method down-scaling in in",
		"estimate --method two-ratio in",
		"estimate --method stability in in",
	};
	size_t nr_views = 0, n, nr_ways;

	(void)target;
	while (all_views[nr_views])
		nr_views++;
	nr_ways = nr_views + ARRAY_SIZE(lines);
	n = choice % nr_ways;
	put_file("in", input);
	if (n >= nr_views)
		return run_line("%s", lines[n - nr_views]);
	return run_line("report in --view %s %s", all_views[n]->name,
			PICK(forms, choice / nr_ways));
}

bool fuzz_summary(const struct target *target, struct input_bytes input,
		  uint8_t choice)
{
	static const char *const lines[] = {
		"report in",
		"report in --json --view summary,functions,lines,objects,reuse,mrc,ranks",
		"report in in --view summary,functions,lines,objects,reuse,mrc,ranks",
		"report in --html -",
		"merge --summary in in -o -",
		"diff in in",
	};

	(void)target;
	put_file("in", input);
	return run_line("%s", PICK(lines, choice));
}

/* The parts of an input are a trace and then its side files. */
bool fuzz_foreign(const struct target *target, struct input_bytes input,
		  uint8_t choice)
{
	static const char *const side_files[] = { "in.binanlys", "in.callpath",
						  "memgaze.config", "program" };
	static const char *const binary_formats[] = { "drmemtrace",
						      "gs-patterns", "nvbit",
						      "blocks" };
	const char *format = target->format ?: PICK(binary_formats, choice / 8);

	put_file("in.trace", take_part(&input));
	for (size_t i = 0; i < ARRAY_SIZE(side_files); i++) {
		struct input_bytes part = take_part(&input);

		if (part.size)
			put_file(side_files[i], part);
		else
			unlink(side_files[i]);
	}
	switch (choice % 8) {
	case 0:
	case 1:
		return run_line("import in.trace -o -");
	case 2:
	case 3:
		return run_line("import in.trace -o - --format %s", format);
	case 4:
		return run_line("import in.trace -o - --format %s --radix 10",
				format);
	case 5:
		return run_line("import in.trace -o -%s",
				access("program", F_OK) ? " --radix 16" :
							  " --binary program");
	case 6:
		return run_line("dump in.trace");
	default:
		return run_line("report in.trace --view summary,functions");
	}
}

bool fuzz_instrument(const struct target *target, struct input_bytes input,
		     uint8_t choice)
{
	static const char *const options[] = { "", " --stores --list",
					       " --nop --no-proxies",
					       " --function main" };

	(void)target;
	put_file("in", input);
	unlink("out");
	return run_line("instrument in -o out%s", PICK(options, choice));
}
