/* SPDX-License-Identifier: GPL-2.0 */
/* A list of indices, and Spatter's grammar for one. */
#ifndef REPLAY_PATTERN_H
#define REPLAY_PATTERN_H

#include <stddef.h>
#include <stdint.h>

#include "replay/failure.h"

struct pattern {
	uint64_t *index;
	size_t length;
	size_t capacity;
	char *generator; /* such as "UNIFORM:8:1", or NULL for a list */
	bool has_delta; /* which the generator gave */
	int64_t delta;
};

/* A number as JSON or a shell has it; a fraction is cut off, as by Spatter. */
bool parse_bounded(const char *text, int64_t least, int64_t most,
		   int64_t *number, struct failure *failure);
bool parse_index(const char *text, size_t length, uint64_t *index,
		 struct failure *failure);

/* These refuse a pattern that could not be replayed in @memory bytes. */
bool pattern_reserve(struct pattern *pattern, uint64_t length, uint64_t memory,
		     struct failure *failure);
bool pattern_append(struct pattern *pattern, uint64_t index, uint64_t memory,
		    struct failure *failure);
bool pattern_parse(struct pattern *pattern, const char *text, uint64_t memory,
		   struct failure *failure);

/* Takes each index modulo @boundary. Returns whether any changed. */
bool pattern_bound(struct pattern *pattern, uint64_t boundary);
/* Renumbers pages by first use, and keeps the offsets in them. */
void pattern_compress(struct pattern *pattern, uint64_t elements_per_page);
uint64_t largest_index(const uint64_t *index, size_t length);
void pattern_clear(struct pattern *pattern);

#endif
