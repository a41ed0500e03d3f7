// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "patterns/period.h"
#include "patterns/sift.h"
#include "patterns/trail.h"
#include "util/alloc.h"

#define FIRST_ROOM 4
#define FIRST_TRY 4096
#define TRY_FACTOR 4
#define LENGTH_MIN 16
/* A trail that the filters would drop as it stands gets this much less. */
#define DULL_FACTOR 64
/* Each takes about 1 MiB at most. */
#define GAUGES_MAX 128
#define CHUNK 1024

void trail_begin(struct trail *trail, struct pool *pool,
		 const struct candidate *candidate)
{
	trail->candidate = candidate;
	trail->next_try = FIRST_TRY;
	trail->next = pool->trails;
	pool->trails = trail;
}

void trail_free(struct trail *trail)
{
	gauge_free(trail->gauge);
	free(trail->pieces);
	free(trail->addr);
}

void trail_copy(const struct trail *trail, uint64_t from, size_t count,
		uint64_t *to)
{
	uint64_t shift = from / trail->count * trail->delta;
	size_t phase = from % trail->count;

	for (size_t i = 0; i < count; i++) {
		to[i] = trail->addr[phase] + shift;
		if (++phase == trail->count) {
			phase = 0;
			shift += trail->delta;
		}
	}
}

static struct gauge *gauge_of(const struct trail *trail)
{
	const struct candidate *candidate = trail->candidate;
	struct gauge *gauge =
		gauge_new(candidate->site->size ?: 1U << candidate->shift);
	uint64_t length = trail_length(trail), chunk[CHUNK];

	for (uint64_t done = 0; done < length; done += CHUNK) {
		size_t count = MIN(CHUNK, length - done);

		trail_copy(trail, done, count, chunk);
		gauge_add(gauge, chunk, count);
	}
	return gauge;
}

bool trail_measure(const struct trail *trail, struct locality *sum)
{
	struct gauge *gauge = trail->is_cut ? trail->gauge : gauge_of(trail);

	if (!gauge)
		return false;
	gauge_read(gauge, sum);
	if (!trail->is_cut)
		gauge_free(gauge);
	return true;
}

static void resize(struct trail *trail, struct pool *pool, size_t capacity)
{
	pool->bytes += (capacity - trail->capacity) * sizeof(*trail->addr);
	trail->addr =
		xreallocarray(trail->addr, capacity, sizeof(*trail->addr));
	trail->capacity = capacity;
}

static void resize_pieces(struct trail *trail, struct pool *pool,
			  size_t capacity)
{
	pool->bytes +=
		(capacity - trail->pieces_capacity) * sizeof(*trail->pieces);
	trail->pieces =
		xreallocarray(trail->pieces, capacity, sizeof(*trail->pieces));
	trail->pieces_capacity = capacity;
}

static bool is_dull(const struct trail *trail, const struct pool *pool)
{
	return sift_steps(&trail->candidate->steps, pool->options) != DROP_NONE;
}

static void cut(struct trail *trail, struct pool *pool)
{
	if (!trail->is_cut && !is_dull(trail, pool) &&
	    pool->nr_gauges < GAUGES_MAX) {
		trail->gauge = gauge_of(trail);
		pool->nr_gauges++;
	}
	trail->is_cut = true;
	trail->is_repeating = false;
	trail->room = 0;
}

static void shorten(struct trail *trail, struct pool *pool, size_t length)
{
	if (trail->count <= length && trail->nr_pieces <= length)
		return;
	cut(trail, pool);
	trail->count = MIN(trail->count, length);
	trail->nr_repeats = MIN(trail->nr_repeats, length - trail->count);
	while (trail->pieces[trail->nr_pieces - 1].start >= length)
		trail->nr_pieces--;
	resize(trail, pool, trail->count);
	resize_pieces(trail, pool, trail->nr_pieces);
}

/* Shortens the longest trails if @bytes more would not fit. */
static void make_room(struct pool *pool, size_t bytes)
{
	size_t memory = pool->options->memory;

	if (pool->bytes + bytes <= MAX(memory, pool->ceiling))
		return;
	for (size_t length = pool->options->max_length;
	     length >= LENGTH_MIN && pool->bytes + bytes > memory / 4 * 3;
	     length /= 2)
		for (struct trail *trail = pool->trails; trail;
		     trail = trail->next)
			shorten(trail, pool,
				is_dull(trail, pool) ?
					MAX(length / DULL_FACTOR, LENGTH_MIN) :
					length);
	/* Very many short trails may not fit: do not search at every turn. */
	pool->ceiling = pool->bytes / 3 * 4;
}

void trail_add_piece(struct trail *trail, struct pool *pool, struct piece piece)
{
	bool is_full = trail->nr_pieces == trail->pieces_capacity;

	piece.start = trail_length(trail);
	if (trail->is_cut || piece.start >= pool->options->max_length)
		return;
	if (is_full)
		make_room(pool, trail->nr_pieces * sizeof(piece));
	if (trail->is_cut)
		return;
	if (is_full)
		resize_pieces(trail, pool, MAX(2 * trail->nr_pieces, 1));
	trail->pieces[trail->nr_pieces++] = piece;
}

static bool try_folding(struct trail *trail, struct pool *pool)
{
	size_t length = trail->count;
	size_t period = find_period(trail->addr, NULL, length);

	trail->next_try = TRY_FACTOR * length;
	if (!period)
		return false;
	trail->delta = trail->addr[period] - trail->addr[0];
	trail->count = period;
	trail->nr_repeats = length - period;
	trail->phase = length % period;
	trail->shift = length / period * trail->delta;
	trail->is_repeating = true;
	trail->room = 0;
	resize(trail, pool, period);
	return true;
}

/* Lists what was folded, with room for more. */
static void grow(struct trail *trail, struct pool *pool)
{
	size_t length = trail_length(trail);
	size_t room =
		MIN(MAX(2 * length, FIRST_ROOM), pool->options->max_length);

	make_room(pool, (room - trail->capacity) * sizeof(*trail->addr));
	if (trail->is_cut)
		return;
	resize(trail, pool, room);
	if (trail->nr_repeats)
		trail_copy(trail, trail->count, trail->nr_repeats,
			   trail->addr + trail->count);
	trail->count = length;
	trail->room = room;
	trail->nr_repeats = 0;
	trail->is_repeating = false;
}

void trail_add_slowly(struct trail *trail, struct pool *pool, uint64_t addr)
{
	bool is_full = trail_length(trail) >= pool->options->max_length;
	bool is_due = is_full || trail->count >= trail->next_try;

	if (trail->is_repeating || !is_due || !try_folding(trail, pool))
		(is_full ? cut : grow)(trail, pool);
	trail_add(trail, pool, addr);
}
