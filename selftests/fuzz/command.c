// SPDX-License-Identifier: GPL-2.0
/* Runs msctl's commands in this process, and judges how they end. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "msctl/commands.h"
#include "util/alloc.h"

#define WORDS_MAX 32

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "diff", cmd_diff },	      { "dump", cmd_dump },
	{ "estimate", cmd_estimate }, { "export", cmd_export },
	{ "import", cmd_import },     { "instrument", cmd_instrument },
	{ "merge", cmd_merge },	      { "patterns", cmd_patterns },
	{ "replay", cmd_replay },     { "report", cmd_report },
};

static bool is_loud;
static char last_message[256];

static ssize_t hear(void *cookie, const char *text, size_t size)
{
	(void)cookie;
	snprintf(last_message, sizeof(last_message), "%.*s", (int)size, text);
	return is_loud ? write(STDERR_FILENO, text, size) : (ssize_t)size;
}

/* libFuzzer and the sanitizers keep the real stderr. */
void commands_init(bool loud)
{
	is_loud = loud;
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	stderr = fopencookie(NULL, "w",
			     (cookie_io_functions_t){ .write = hear });
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

bool run_words(int argc, char **argv)
{
	static const char unwritten[] = "msctl: cannot write ";
	size_t i = 0;
	int status;

	while (strcmp(commands[i].name, argv[0]) != 0)
		i++;
	for (int n = 0; is_loud && n < argc; n++)
		dprintf(STDERR_FILENO, "%s%s%s", n ? " " : "msctl ", argv[n],
			n + 1 < argc ? "" : "\n");
	*last_message = '\0';
	optind = 0;
	status = commands[i].run(argc, argv);
	if ((status == EXIT_FAILURE || status == EXIT_USAGE) && !*last_message)
		finding("%s failed without a word", argv[0]);
	/* What a reader lets through, the writer must take. */
	if (!strncmp(last_message, unwritten, strlen(unwritten)))
		finding("%s blames its output: %s", argv[0], last_message);
	return !status;
}

bool run_line(const char *format, ...)
{
	char line[512], *rest = line, *argv[WORDS_MAX + 1] = { 0 };
	va_list args;
	int argc = 0;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	do
		argv[argc++] = strsep(&rest, " ");
	while (rest && argc < WORDS_MAX);
	return run_words(argc, argv);
}
