/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The addresses of one instruction in one thread. While they repeat, only their
 * period is held. Otherwise they are listed until a limit cuts the trail.
 */
#ifndef PATTERNS_TRAIL_H
#define PATTERNS_TRAIL_H

#include "patterns/patterns.h"

/* A part of a trail that has no gap. */
struct piece {
	uint64_t start;
	uint64_t stretch;
	uint64_t time; /* orders the first accesses of a stretch's pieces */
	uint64_t lanes; /* accesses of its first execution */
};

struct trail {
	uint64_t *addr;
	size_t count;
	size_t room; /* 0 unless it is listing */

	/* Accesses that repeat the list, each round delta bytes further. */
	uint64_t nr_repeats;
	uint64_t delta;
	bool is_repeating;
	bool is_cut;
	size_t phase; /* the next one should be addr[phase] + shift */
	uint64_t shift;

	size_t capacity;
	size_t next_try; /* the count at which to look for a period */
	struct piece *pieces; /* of the first max_length accesses */
	size_t nr_pieces;
	size_t pieces_capacity;
	struct gauge *gauge; /* goes on after a cut, or is NULL */
	const struct candidate *candidate;
	struct trail *next;
};

/* The memory that all trails share. Set the options, and the rest to zero. */
struct pool {
	const struct pattern_options *options;
	struct trail *trails;
	size_t bytes;
	size_t ceiling;
	size_t nr_gauges;
};

/* @trail is all zero. */
void trail_begin(struct trail *trail, struct pool *pool,
		 const struct candidate *candidate);
void trail_free(struct trail *trail);

/* Call it before the piece's first access; it sets the start. */
void trail_add_piece(struct trail *trail, struct pool *pool,
		     struct piece piece);
void trail_add(struct trail *trail, struct pool *pool, const uint64_t *addr,
	       size_t count);

/* How many accesses it can give back. */
static inline uint64_t trail_length(const struct trail *trail)
{
	return trail->count + trail->nr_repeats;
}

void trail_copy(const struct trail *trail, uint64_t from, size_t count,
		uint64_t *to);
/* Adds all of its accesses, cut or not, to @sum. False if they are lost. */
bool trail_measure(const struct trail *trail, struct locality *sum);

#endif
