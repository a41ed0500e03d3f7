// SPDX-License-Identifier: GPL-2.0
/* What every command says on stderr. */
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "msctl/commands.h"

#define LINE_MAX_BYTES 8192

void message(const char *format, ...)
{
	char text[LINE_MAX_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* One write, since the target may share our stderr. */
	fprintf(stderr, "msctl: %s\n", text);
}

int usage_error(const char *command, const char *format, ...)
{
	char text[LINE_MAX_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	message("%s; see 'msctl %s --help'", text, command);
	return EXIT_USAGE;
}

int option_error(char **argv, int result)
{
	const char *word = argv[optind - 1];

	if (result == ':')
		return usage_error(argv[0], "%s needs a value", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return usage_error(argv[0], "unknown option -%c", optopt);
	return usage_error(argv[0], "unknown option %s", word);
}
