// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "patterns/list.h"
#include "patterns/weave.h"
#include "util/alloc.h"

/* Lists the same number from each thread, where not all can be. */
static size_t find_quota(const struct instruction *instruction,
			 size_t max_length, size_t *total)
{
	size_t low = 1, high = max_length;

	for (;;) {
		size_t quota = high - (high - low) / 2;

		*total = 0;
		for (struct track *at = instruction->tracks; at; at = at->next)
			*total += MIN(trail_length(&at->trail), quota);
		if (low == high)
			return quota;
		if (*total > max_length)
			high = quota - 1;
		else
			low = quota;
	}
}

static size_t begin(struct weave *weave, const struct instruction *instruction,
		    size_t max_length, int nr_columns)
{
	size_t total, quota = find_quota(instruction, max_length, &total);

	*weave = (struct weave){ 0 };
	for (int i = 0; i < nr_columns; i++)
		weave->addr[i] = list_resize(NULL, total);
	return quota;
}

static void add_piece(struct weave *weave, size_t count)
{
	weave->starts = xgrow(weave->starts, &weave->capacity,
			      weave->nr_pieces + 2, sizeof(*weave->starts));
	weave->starts[weave->nr_pieces++] = weave->count;
	weave->count += count;
	weave->starts[weave->nr_pieces] = weave->count;
}

static void add_strand(struct weave *weave, size_t start, uint64_t length)
{
	size_t count = weave->count - start;

	if (count)
		weave->strands[weave->nr_strands++] =
			(struct strand){ start, count, MAX(length, count) };
}

static uint64_t piece_length(const struct trail *trail, size_t i)
{
	return (i + 1 < trail->nr_pieces ? trail->pieces[i + 1].start :
					   trail_length(trail)) -
	       trail->pieces[i].start;
}

/* A period of the first @count accesses is then one of them all. */
static bool runs_on(const struct trail *trail, size_t count)
{
	return trail->nr_repeats && count >= 2 * trail->count;
}

static void add_trail(struct weave *weave, const struct trail *trail,
		      size_t quota)
{
	size_t start = weave->count, count = MIN(trail_length(trail), quota);
	uint64_t length = runs_on(trail, count) ? trail_length(trail) : count;

	trail_copy(trail, 0, count, weave->addr[0] + start);
	for (size_t i = 0;
	     i < trail->nr_pieces && trail->pieces[i].start < count; i++)
		add_piece(weave, MIN(piece_length(trail, i),
				     count - trail->pieces[i].start));
	add_strand(weave, start, length);
	weave->is_cut |= trail->is_cut || length < trail_length(trail);
}

void weave_one(struct weave *weave, const struct instruction *instruction,
	       size_t max_length)
{
	size_t quota = begin(weave, instruction, max_length, 1);

	for (struct track *at = instruction->tracks; at; at = at->next)
		add_trail(weave, &at->trail, quota);
}

/* The end of such a piece says nothing of the instruction. */
static bool is_open_ended(const struct trail *trail, size_t i)
{
	return i + 1 == trail->nr_pieces &&
	       (trail->is_cut || trail->nr_repeats);
}

/* A window may begin or end between the two, but at no other place. */
static bool pair_pieces(struct weave *weave, const struct trail *user, size_t u,
			const struct trail *load, size_t l, size_t room)
{
	const struct piece *uses = &user->pieces[u], *loads = &load->pieces[l];
	uint64_t skipped = uses->time < loads->time ? uses->lanes : 0;
	uint64_t nr_uses = piece_length(user, u);
	uint64_t nr_loads = piece_length(load, l), count;

	nr_uses -= MIN(skipped, nr_uses);
	count = MIN(nr_uses, nr_loads);
	if ((nr_uses > count && !is_open_ended(load, l)) ||
	    (nr_loads > count + loads->lanes && !is_open_ended(user, u)))
		return false;
	count = MIN(count, room);
	if (!count)
		return true;
	trail_copy(user, uses->start + skipped, count,
		   weave->addr[0] + weave->count);
	trail_copy(load, loads->start, count, weave->addr[1] + weave->count);
	add_piece(weave, count);
	return true;
}

static bool pair_trails(struct weave *weave, const struct trail *user,
			const struct trail *load, size_t quota)
{
	size_t start = weave->count, count = 0, l = 0;
	bool is_whole = trail_length(user) == trail_length(load);

	for (size_t u = 0; u < user->nr_pieces && count < quota; u++) {
		const struct piece *piece = &user->pieces[u];

		while (l + 1 < load->nr_pieces &&
		       load->pieces[l].stretch < piece->stretch)
			l++;
		if (load->pieces[l].stretch == piece->stretch &&
		    !pair_pieces(weave, user, u, load, l, quota - count))
			return false;
		count = weave->count - start;
		is_whole &= load->pieces[l].start == piece->start &&
			    load->pieces[l].time < piece->time;
	}
	is_whole &= runs_on(user, count) && runs_on(load, count);
	add_strand(weave, start, is_whole ? trail_length(user) : count);
	weave->is_cut |= user->is_cut || load->is_cut ||
			 (!is_whole && trail_length(user) > quota);
	return true;
}

/* But for the accesses at the edges of windows. */
static bool about_equal(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) <= a / 16;
}

bool weave_two(struct weave *weave, const struct instruction *user,
	       const struct instruction *load, size_t max_length)
{
	const struct track *other = load->tracks;
	bool ok = true;
	size_t quota;

	if (!about_equal(user->candidate.seen, load->candidate.seen))
		return false;
	quota = begin(weave, user, max_length, 2);
	for (struct track *at = user->tracks; at && ok; at = at->next) {
		while (other->next && other->lane < at->lane)
			other = other->next;
		if (other->lane == at->lane)
			ok = pair_trails(weave, &at->trail, &other->trail,
					 quota);
	}
	if (ok && weave->count &&
	    (weave->is_cut || weave->strands[0].length > quota ||
	     2 * weave->count > MIN(user->candidate.seen, max_length)))
		return true;
	weave_free(weave);
	return false;
}

void weave_free(struct weave *weave)
{
	free(weave->addr[0]);
	free(weave->addr[1]);
	free(weave->starts);
}
