/* SPDX-License-Identifier: GPL-2.0 */
/* A replay's results as JSON, which is also what the plots read. */
#ifndef REPLAY_RESULTS_H
#define REPLAY_RESULTS_H

#include <jansson.h>

#include "replay/session.h"

struct provenance {
	const char *machine; /* the user's name for it, or NULL */
	double stream_bandwidth; /* 0 if it is unknown */
	uint64_t stream_bytes; /* of each array of a rank, if it was measured */
	bool measures_stream;
};

json_t *results_begin(const struct session *session,
		      const struct provenance *provenance);
void results_add(json_t *results, size_t id, const struct outcome *outcome);
/* Reads what --json wrote, or returns NULL. */
json_t *results_read(const char *path, struct failure *failure);

#endif
