/* SPDX-License-Identifier: GPL-2.0 */
/* One quantity that takes several values in turn. */
#ifndef REPLAY_SWEEP_H
#define REPLAY_SWEEP_H

#include <stddef.h>
#include <stdint.h>

#include "replay/failure.h"

enum axis {
	AXIS_NONE,
	AXIS_THREADS,
	AXIS_RANKS,
	AXIS_SIZE,
	AXIS_COUNT,
	NR_AXES
};

#define SWEEP_MAX 1024

struct sweep {
	enum axis axis;
	uint64_t values[SWEEP_MAX];
	size_t count; /* 0 where threads or ranks are to go up to all of them */
};

extern const char *const axis_names[NR_AXES];

/* AXIS, or AXIS=LIST of numbers and FROM:TO. @parse_value gives 0 for a bad one. */
bool sweep_parse(struct sweep *sweep, const char *text,
		 uint64_t (*parse_value)(const char *text),
		 struct failure *failure);
/* Gives a bare axis its values, and checks that none passes @most. */
bool sweep_limit(struct sweep *sweep, uint64_t most, const char *remedy,
		 struct failure *failure);

#endif
