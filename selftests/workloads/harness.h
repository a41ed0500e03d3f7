/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A workload is one round of work that checks itself.  harness.c repeats it
 * for long enough to be sampled, and prints its result.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every round must return the same.  @first is the place to set things up. */
uint64_t workload_round(bool first);

/* Whether @word is on the command line. */
bool has_option(const char *word);
/* The command line's first word. */
const char *argument(void);

/* About 2 * @steps accesses, in a function that tests look for by name. */
uint64_t churn(unsigned int steps);

/*
 * SIGALRM every @period_us from now on.  Choose a prime: in step with the
 * kernel's tick, all of the time can be booked to the delivery of signals.
 */
void start_timer(void (*handler)(int), long period_us);
/* Fails unless the child exits with 0. */
void reap(pid_t child);
double seconds(clockid_t clock);

__attribute__((noreturn)) void skip(const char *reason);
__attribute__((noreturn)) void failed(const char *file, int line,
				      const char *condition);

#define require(condition)                                                     \
	((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))

#ifdef __cplusplus
}
#endif

#endif
