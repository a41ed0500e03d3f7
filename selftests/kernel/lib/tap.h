/* SPDX-License-Identifier: GPL-2.0 */
/* Results of a C test, with kselftest's exit statuses. */
#ifndef SELFTESTS_TAP_H
#define SELFTESTS_TAP_H

#include <stdbool.h>

#define TAP_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))

bool check(bool passed, const char *name, ...) TAP_FORMAT(2);
bool check_eq(long long expected, long long actual, const char *name, ...)
	TAP_FORMAT(3);
void skip(const char *name, const char *reason);
void note(const char *text, ...) TAP_FORMAT(1);

/* For checks that change the process, such as its user. */
void in_child(void (*checks)(void));

/* Prints the plan. main() returns its result. */
int tap_end(void);
_Noreturn void skip_all(const char *reason);

/* For a step that is not under test: its failure ends the program. */
#define require(condition)                                                     \
	((condition) ? (void)0 : tap_abort(#condition, __FILE__, __LINE__))
_Noreturn void tap_abort(const char *condition, const char *file, int line);

#endif
