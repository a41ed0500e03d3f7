/* SPDX-License-Identifier: GPL-2.0 */
/* Why a replay cannot go on, kept until the ranks agree on who says it. */
#ifndef REPLAY_FAILURE_H
#define REPLAY_FAILURE_H

#include <stdbool.h>

struct failure {
	char text[1024];
};

void failure_set(struct failure *failure, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void failure_prefix(struct failure *failure, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For "return refuse(...)". The second puts "PLACE: " before the cause. */
#define refuse(...) (failure_set(__VA_ARGS__), false)
#define refuse_at(...) (failure_prefix(__VA_ARGS__), false)

#endif
