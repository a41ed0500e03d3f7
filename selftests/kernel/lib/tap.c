// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tap.h"

enum {
	KSFT_PASS = 0,
	KSFT_FAIL = 1,
	KSFT_SKIP = 4
};

/* Shared with forked children, so that they can check too. */
static struct {
	int results;
	int failures;
} * tally;
static pid_t first_process;

__attribute__((constructor)) static void tap_begin(void)
{
	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (tally == MAP_FAILED)
		exit(KSFT_FAIL);
	first_process = getpid();
}

/* Flushed, or a forked child would print the line again. */
static void finish_line(const char *format, va_list arguments)
{
	vprintf(format, arguments);
	putchar('\n');
	fflush(stdout);
}

static void report(bool passed, const char *name, va_list arguments)
{
	tally->failures += !passed;
	printf("%sok %d - ", passed ? "" : "not ", ++tally->results);
	finish_line(name, arguments);
}

bool check(bool passed, const char *name, ...)
{
	va_list arguments;

	va_start(arguments, name);
	report(passed, name, arguments);
	va_end(arguments);
	return passed;
}

bool check_eq(long long expected, long long actual, const char *name, ...)
{
	va_list arguments;

	va_start(arguments, name);
	report(expected == actual, name, arguments);
	va_end(arguments);
	if (expected != actual)
		note("expected %lld, got %lld", expected, actual);
	return expected == actual;
}

void skip(const char *name, const char *reason)
{
	check(true, "%s # SKIP %s", name, reason);
}

void note(const char *text, ...)
{
	va_list arguments;

	va_start(arguments, text);
	fputs("# ", stdout);
	finish_line(text, arguments);
	va_end(arguments);
}

int tap_end(void)
{
	if (getpid() == first_process)
		printf("1..%d\n", tally->results);
	return tally->failures ? KSFT_FAIL : KSFT_PASS;
}

void skip_all(const char *reason)
{
	skip("the rest", reason);
	exit(tap_end() ?: KSFT_SKIP);
}

void tap_abort(const char *condition, const char *file, int line)
{
	check(false, "%s:%d: %s (errno: %s)", file, line, condition,
	      strerror(errno));
	exit(tap_end());
}

void in_child(void (*checks)(void))
{
	pid_t child = fork();
	int status;

	require(child >= 0);
	if (!child) {
		checks();
		_exit(0);
	}
	require(waitpid(child, &status, 0) == child && WIFEXITED(status));
}
