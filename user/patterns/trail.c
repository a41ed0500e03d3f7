// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "patterns/list.h"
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
	const uint64_t *list = trail->addr, delta = trail->delta;
	size_t period = trail->count, phase = from % period;
	uint64_t shift = from / period * delta;

	if (from + count <= period) {
		memcpy(to, list + from, count * sizeof(*to));
		return;
	}
	for (size_t i = 0; i < count; i++) {
		to[i] = list[phase] + shift;
		if (++phase == period) {
			phase = 0;
			shift += delta;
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
	trail->addr = list_resize(trail->addr, capacity);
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

/* Shortens the longest trails if @bytes more for @needy would not fit. */
static void make_room(struct pool *pool, const struct trail *needy,
		      size_t bytes)
{
	size_t memory = pool->options->memory;

	if (pool->bytes + bytes <= MAX(memory, pool->ceiling))
		return;
	for (size_t length = pool->options->max_length;
	     length >= LENGTH_MIN &&
	     pool->bytes + (needy->is_cut ? 0 : bytes) > memory / 4 * 3;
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
	if (trail->is_cut || piece.start >= pool->options->max_length ||
	    (trail->nr_pieces &&
	     trail->pieces[trail->nr_pieces - 1].stretch == piece.stretch))
		return;
	if (is_full)
		make_room(pool, trail, trail->nr_pieces * sizeof(piece));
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

	make_room(pool, trail, (room - trail->capacity) * sizeof(*trail->addr));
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

/* For an access that neither fits in the list nor repeats it. */
static void make_way(struct trail *trail, struct pool *pool)
{
	bool is_full = trail_length(trail) >= pool->options->max_length;
	bool is_due = is_full || trail->count >= trail->next_try;

	if (trail->is_repeating || !is_due || !try_folding(trail, pool))
		(is_full ? cut : grow)(trail, pool);
}

/* Both return how many they took. */
static size_t add_to_list(struct trail *trail, const uint64_t *addr,
			  size_t count)
{
	count = MIN(count, trail->room - trail->count);
	if (count)
		memcpy(trail->addr + trail->count, addr, count * sizeof(*addr));
	trail->count += count;
	return count;
}

static size_t add_repeats(struct trail *trail, const uint64_t *addr,
			  size_t count)
{
	const uint64_t *list = trail->addr, delta = trail->delta;
	size_t phase = trail->phase, period = trail->count, i = 0;
	uint64_t shift = trail->shift;

	for (; i < count && addr[i] == list[phase] + shift; i++) {
		if (++phase == period) {
			phase = 0;
			shift += delta;
		}
	}
	trail->phase = phase;
	trail->shift = shift;
	trail->nr_repeats += i;
	return i;
}

void trail_add(struct trail *trail, struct pool *pool, const uint64_t *addr,
	       size_t count)
{
	while (count && !trail->is_cut) {
		size_t taken = trail->is_repeating ?
				       add_repeats(trail, addr, count) :
				       add_to_list(trail, addr, count);

		addr += taken;
		count -= taken;
		if (count)
			make_way(trail, pool);
	}
	if (trail->gauge)
		gauge_add(trail->gauge, addr, count);
}
