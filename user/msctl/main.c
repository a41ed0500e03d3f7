// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "msctl/commands.h"
#include "util/alloc.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "record", cmd_record, "run a command and sample its accesses" },
	{ "start", cmd_start, "begin to sample a running process" },
	{ "status", cmd_status, "list the sessions that are recording" },
	{ "stop", cmd_stop, "end a session and complete its file" },
	{ "report", cmd_report, "show how a recorded program used memory" },
	{ "diff", cmd_diff, "compare two runs" },
	{ "merge", cmd_merge, "join many ranks' traces, or sum them up" },
	{ "estimate", cmd_estimate,
	  "predict data size from several recordings" },
	{ "patterns", cmd_patterns, "extract gather and scatter patterns" },
	{ "replay", cmd_replay, "run patterns as a bandwidth benchmark" },
	{ "dump", cmd_dump, "print every recorded access as CSV" },
	{ "import", cmd_import, "convert another tool's trace" },
	{ "export", cmd_export, "write a trace for a cache simulator" },
	{ "instrument", cmd_instrument,
	  "add ptwrite to a program, for the pt source" },
	{ "doctor", cmd_doctor, "say which sources work on this machine" },
};

static void print_help(FILE *out)
{
	fputs("Usage: msctl COMMAND [OPTION...]\n"
	      "Sample a program's loads and stores, and report how it uses memory.\n"
	      "\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s %s\n", commands[i].name,
			commands[i].summary);
	fputs("\nExamples:\n"
	      "  msctl record -- xz -k big.tar; msctl report\n"
	      "  msctl start --pid 1234 --ratio 1/10000; msctl stop; msctl report\n"
	      "\n'msctl COMMAND --help' describes a command; 'msctl --version' gives the version.\n",
	      out);
}

static int run_command(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	message("unknown command '%s'; 'msctl --help' lists them", argv[0]);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("msctl " MEMSAMP_VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[0], "help") && argc > 1)
		return run_command(2, (char *[]){ argv[1], "--help", NULL });
	if (!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") ||
	    !strcmp(argv[0], "-h")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	return run_command(argc, argv);
}

int main(int argc, char **argv)
{
	int status = dispatch(argc - 1, argv + 1);

	if (status == EXIT_SUCCESS && (fflush(stdout) || ferror(stdout))) {
		message("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
