/* SPDX-License-Identifier: GPL-2.0 */
/* The process that runs a source and writes the file, apart from the CLI. */
#ifndef RECORD_COLLECTOR_H
#define RECORD_COLLECTOR_H

#include "record/source.h"
#include "record/state.h"

/*
 * What the front says over the channel, one byte each. The collector answers
 * with its state: after ORDER_BEGIN, after each warning, and at its end. If the
 * channel is shut before ORDER_DETACH, it stops.
 */
enum order {
	ORDER_BEGIN = 'b',
	ORDER_DETACH = 'd',
};

struct collector_plan {
	const struct source *source;
	const struct source_request *request;
	uint64_t duration_ns; /* 0: no limit */
	uint64_t max_bytes; /* of the file; likewise */
	struct sink *sink;
	const struct session_state *state;
	int output;
	const char *draft; /* the file's name until the front publishes it */
	int channel;
	int folder; /* the registry's, or -1 to stay out of it */
};

/* Call in a fresh child. Closes every descriptor but the plan's. */
void collector_run(const struct collector_plan *plan) __attribute__((noreturn));

#endif
