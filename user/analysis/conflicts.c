// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/conflicts.h"
#include "util/alloc.h"

#define SEVERAL_THREADS UINT64_MAX

static uint32_t space_of(const struct claims *claims, const struct claim *claim)
{
	return claims->threads[claim->thread].space;
}

static uint64_t line_key(const struct claims *claims, const struct claim *claim)
{
	return mix64(space_of(claims, claim)) + claim->line;
}

/* Most lines have one thread, and sorting their claims would cost the most. */
static void drop_private(struct claims *claims)
{
	struct map users = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < claims->count; i++) {
		uint64_t key = line_key(claims, &claims->all[i]);
		uint64_t user = claims->all[i].thread + UINT64_C(1);
		uint64_t known = map_get(&users, key);

		if (known != user)
			map_put(&users, key, known ? SEVERAL_THREADS : user);
	}
	for (size_t i = 0; i < claims->count; i++)
		if (map_get(&users, line_key(claims, &claims->all[i])) ==
		    SEVERAL_THREADS)
			claims->all[kept++] = claims->all[i];
	claims->count = kept;
	map_clear(&users);
}

static int compare_claims(const void *left, const void *right, void *claims)
{
	const struct claim *a = left, *b = right;

	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	if (space_of(claims, a) != space_of(claims, b))
		return space_of(claims, a) < space_of(claims, b) ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	if (a->thread != b->thread)
		return a->thread < b->thread ? -1 : 1;
	if (a->site != b->site)
		return a->site < b->site ? -1 : 1;
	return a->object < b->object ? -1 : 1;
}

static bool writes(const struct claims *claims, const struct claim *claim)
{
	return mst_get_site(claims->fields.context->trace, claim->site)->kind ==
	       MST_STORE;
}

static void pair_up(struct shared_line *line, const struct claim *heavier,
		    const struct claim *lighter)
{
	struct conflict *conflict =
		heavier->bytes & lighter->bytes ? &line->truly : &line->falsely;

	if (heavier->thread != lighter->thread && !conflict->lighter)
		*conflict = (struct conflict){ heavier, lighter };
}

/* As the claims are sorted, the first conflict of a kind is its heaviest. */
static void judge(const struct claims *claims, struct shared_line *line,
		  uint32_t *writers)
{
	size_t nr_writers = 0;

	for (size_t i = 0; i < line->nr_claims; i++) {
		const struct claim *claim = &line->claims[i];

		if (line->truly.lighter && line->falsely.lighter)
			return;
		if (!writes(claims, claim)) {
			for (size_t j = 0; j < nr_writers; j++)
				pair_up(line, &line->claims[writers[j]], claim);
			continue;
		}
		for (size_t j = 0; j < i; j++)
			pair_up(line, &line->claims[j], claim);
		writers[nr_writers++] = i;
	}
}

struct tally conflicts_contested(const struct claims *claims,
				 const struct shared_line *line)
{
	const struct claim *heavier = line->falsely.heavier;
	struct tally contested = { 0 };
	struct map counted = { 0 };

	map_put(&counted, heavier->thread, 1);
	for (const struct claim *claim = line->falsely.lighter;
	     claim < line->claims + line->nr_claims; claim++) {
		if (map_get(&counted, claim->thread) ||
		    claim->bytes & heavier->bytes ||
		    !(writes(claims, claim) || writes(claims, heavier)))
			continue;
		map_put(&counted, claim->thread, 1);
		contested.seen += claim->seen;
		contested.weight += claim->weight;
	}
	map_clear(&counted);
	return contested;
}

static int heavier_first(const void *left, const void *right)
{
	const struct shared_line *a = left, *b = right;
	double weight_a = conflict_weight(main_conflict(a));
	double weight_b = conflict_weight(main_conflict(b));

	if (weight_a != weight_b)
		return weight_a > weight_b ? -1 : 1;
	return a->claims < b->claims ? -1 : 1;
}

size_t conflicts_find(struct claims *claims, struct shared_line **lines)
{
	size_t count = 0, capacity = 0;
	const struct claim *end;
	uint32_t *writers;

	*lines = NULL;
	claims_pack(claims);
	drop_private(claims);
	if (!claims->count)
		return 0;
	qsort_r(claims->all, claims->count, sizeof(*claims->all),
		compare_claims, claims);
	writers = xcalloc(claims->count, sizeof(*writers));
	end = claims->all + claims->count;
	for (const struct claim *at = claims->all; at < end;) {
		struct shared_line line = { .claims = at };

		while (at < end && at->line == line.claims->line &&
		       space_of(claims, at) == space_of(claims, line.claims))
			at++;
		line.nr_claims = at - line.claims;
		judge(claims, &line, writers);
		if (!main_conflict(&line)->lighter)
			continue;
		*lines = xgrow(*lines, &capacity, count + 1, sizeof(line));
		(*lines)[count++] = line;
	}
	free(writers);
	if (count)
		qsort(*lines, count, sizeof(**lines), heavier_first);
	return count;
}
