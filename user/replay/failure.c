// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "replay/failure.h"
#include "util/words.h"

/* Messages quote the input, and must stay one line all the same. */
static void make_printable(struct failure *failure)
{
	char *printable = name_as_printable(failure->text);

	snprintf(failure->text, sizeof(failure->text), "%s", printable);
	free(printable);
}

void failure_set(struct failure *failure, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(failure->text, sizeof(failure->text), format, args);
	va_end(args);
	make_printable(failure);
}

void failure_prefix(struct failure *failure, const char *format, ...)
{
	struct failure cause = *failure;
	char place[sizeof(cause.text) / 2];
	va_list args;

	va_start(args, format);
	vsnprintf(place, sizeof(place), format, args);
	va_end(args);
	failure_set(failure, "%s: %s", place, cause.text);
}
