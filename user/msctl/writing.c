// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/writing.h"
#include "util/alloc.h"

static char draft[PATH_MAX];

/* A draft has a hidden name, and would fill the disk unnoticed. */
static void remove_draft(int number)
{
	unlink(draft);
	signal(number, SIG_DFL);
	raise(number);
}

static void guard_draft(const struct output *output)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };

	memcpy(draft, output->draft, sizeof(draft));
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], remove_draft) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

bool names_stdout(const char *name)
{
	return name && (!strcmp(name, "-") || !strcmp(name, "/dev/stdout"));
}

bool writing_open(struct output *output, const char *name, bool is_text)
{
	struct source_reason why;

	if (!names_stdout(name)) {
		if (output_open(output, name, &why)) {
			guard_draft(output);
			return true;
		}
		message("%s", why.text);
		return false;
	}
	if (!is_text && isatty(STDOUT_FILENO)) {
		message("a terminal cannot show this format; name a file with -o");
		return false;
	}
	*output = (struct output){ .fd = dup(STDOUT_FILENO), .path = "stdout" };
	return true;
}

int writing_close(struct output *output, bool failed, int error)
{
	struct source_reason why;

	if (close(output->fd) && !error)
		error = -errno;
	if (error && !failed)
		message("cannot write %s: %s; choose another file with %s",
			output->path, strerror(-error), output_option);
	if (!error && !failed && !output_publish(output, &why)) {
		message("%s", why.text);
		failed = true;
	}
	if (error || failed) {
		output_withdraw(output);
		return EXIT_FAILURE;
	}
	if (*output->moved)
		message("the older %s is now %s", basename(output->path),
			basename(output->moved));
	return EXIT_SUCCESS;
}

FILE *writing_open_text(struct output *output, const char *name)
{
	FILE *out;

	if (!writing_open(output, name, true))
		return NULL;
	out = fdopen(dup(output->fd), "w");
	if (!out)
		writing_close(output, false, -errno);
	return out;
}

int writing_close_text(struct output *output, FILE *out, bool failed)
{
	int error = fflush(out) || ferror(out) ? -(errno ?: EIO) : 0;

	fclose(out);
	return writing_close(output, failed, error);
}
