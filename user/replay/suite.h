/* SPDX-License-Identifier: GPL-2.0 */
/* The configurations to replay, and the reader of Spatter's JSON. */
#ifndef REPLAY_SUITE_H
#define REPLAY_SUITE_H

#include "replay/config.h"

struct suite {
	const char *path; /* NULL for a command line */
	struct config *configs;
	size_t count;
	size_t capacity;
	size_t text_size;
	uint64_t memory; /* what the patterns leave */
};

/* Appends an entry of defaults. */
struct config *suite_add(struct suite *suite);
/* Sets a key of any entry, within @suite->memory. */
bool suite_set(struct suite *suite, struct config *config,
	       const struct key *key, const char *text,
	       struct failure *failure);
/* Reads @suite->path, which may be compressed; "-" is stdin. */
bool suite_read(struct suite *suite, struct failure *failure);
/* Names entry @id in front of the failure. Returns false. */
bool suite_blame(const struct suite *suite, size_t id, struct failure *failure);
void suite_clear(struct suite *suite);

#endif
