// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "patterns/fold.h"
#include "patterns/list.h"
#include "util/alloc.h"

/* Finding a piece's phase costs a period: this many for each access at most. */
#define SEARCH_EFFORT 64

struct repeat {
	size_t period;
	uint64_t delta[2];
};

static bool is_whole(const struct repeat *repeat, const struct folding *folding)
{
	return !(repeat->delta[0] % (1U << folding->shift[0])) &&
	       !(repeat->delta[1] % (1U << folding->shift[1]));
}

static bool find_repeat(const struct weave *weave, size_t start, size_t count,
			const struct folding *folding, struct repeat *repeat)
{
	const uint64_t *a = weave->addr[0] + start;
	const uint64_t *b = weave->addr[1] ? weave->addr[1] + start : NULL;
	size_t period = find_period(a, b, count);

	for (; period && period <= count / 2; period *= 2) {
		*repeat = (struct repeat){
			period, { a[period] - *a, b ? b[period] - *b : 0 }
		};
		if (is_whole(repeat, folding))
			return (int64_t)repeat->delta[0] >= 0 &&
			       (int64_t)repeat->delta[1] >= 0 &&
			       !(folding->second_stays && repeat->delta[1]);
	}
	return false;
}

static void append(struct weave *weave, struct folding *folding, size_t start,
		   const struct repeat *repeat)
{
	for (int i = 0; i < 2 && weave->addr[i]; i++) {
		memmove(weave->addr[i] + folding->length,
			weave->addr[i] + start,
			repeat->period * sizeof(uint64_t));
		folding->delta[i] = repeat->delta[i];
	}
	folding->length += repeat->period;
}

/* Threads that repeat about as often, with one delta, can share the rounds. */
static bool fold_strands(struct weave *weave, struct folding *folding)
{
	uint64_t fewest = UINT64_MAX, most = 0;
	struct repeat repeats[LANES_MAX];

	for (size_t i = 0; i < weave->nr_strands; i++) {
		const struct strand *strand = &weave->strands[i];

		if (!find_repeat(weave, strand->start, strand->count, folding,
				 &repeats[i]) ||
		    repeats[i].delta[0] != repeats->delta[0] ||
		    repeats[i].delta[1] != repeats->delta[1])
			return false;
		fewest = MIN(fewest, strand->length / repeats[i].period);
		most = MAX(most, strand->length / repeats[i].period);
	}
	if (most - fewest > most / 8)
		return false;
	for (size_t i = 0; i < weave->nr_strands; i++)
		append(weave, folding, weave->strands[i].start, &repeats[i]);
	folding->count = fewest;
	folding->how = weave->nr_strands > 1 ? FOLD_THREADS : FOLD_EXACT;
	return true;
}

static void list_steps(const uint64_t *addr, size_t count, uint64_t *steps)
{
	for (size_t i = 0; i < count; i++)
		steps[i] = addr[i + 1] - addr[i];
}

/* Where @count steps lie in two rounds of the period's, or -1. */
static ptrdiff_t find_phase(const uint64_t *rounds, size_t period,
			    const uint64_t *steps, size_t count)
{
	const char *first = (const char *)rounds, *at = first;
	const char *end = (const char *)(rounds + 2 * period - 1);

	while ((at = memmem(at, end - at, steps, count * sizeof(*steps))) &&
	       (at - first) % sizeof(*steps))
		at++;
	return at ? (at - first) / (ptrdiff_t)sizeof(*steps) : -1;
}

static bool pieces_repeat(const struct weave *weave, const uint64_t *model,
			  const struct repeat *repeat)
{
	size_t period = repeat->period;
	uint64_t *rounds = xcalloc(3 * period, sizeof(*rounds));
	uint64_t *steps = rounds + 2 * period;
	bool ok = true;

	list_steps(model, 2 * period - 1, rounds);
	for (size_t i = 0; ok && i < weave->nr_pieces; i++) {
		const uint64_t *addr = weave->addr[0] + weave->starts[i];
		size_t count = weave->starts[i + 1] - weave->starts[i];
		size_t nr_steps = MIN(count - 1, period);
		ptrdiff_t phase;

		list_steps(addr, nr_steps, steps);
		phase = find_phase(rounds, period, steps, nr_steps);
		/* A pattern that stays put must be in the same place, too. */
		ok = phase >= 0 && (repeat->delta[0] || count < period ||
				    *addr == model[phase]);
		for (size_t j = period; ok && j < count; j++)
			ok = addr[j] - addr[j - period] == repeat->delta[0];
	}
	free(rounds);
	return ok;
}

/* Windows catch a period at any phase, so their steps are compared. */
static bool fold_pieces(struct weave *weave, struct folding *folding)
{
	size_t start = 0, count = 0;
	struct repeat repeat;

	for (size_t i = 0; i < weave->nr_pieces; i++) {
		if (weave->starts[i + 1] - weave->starts[i] <= count)
			continue;
		start = weave->starts[i];
		count = weave->starts[i + 1] - start;
	}
	if (weave->addr[1] || weave->nr_pieces < 2 ||
	    !find_repeat(weave, start, count, folding, &repeat) ||
	    weave->nr_pieces * repeat.period > SEARCH_EFFORT * weave->count ||
	    !pieces_repeat(weave, weave->addr[0] + start, &repeat))
		return false;
	folding->count = weave->count / repeat.period;
	/* The windows may have seen many passes over one array. */
	if (repeat.delta[0]) {
		struct range range = range_of(weave->addr[0], weave->count);

		folding->count =
			MIN(folding->count,
			    (range.high - range.low) / repeat.delta[0] + 1);
	}
	append(weave, folding, start, &repeat);
	folding->how = FOLD_WINDOWS;
	return true;
}

void fold(struct weave *weave, struct folding *folding)
{
	if (fold_strands(weave, folding))
		return;
	for (size_t i = 0; i < weave->nr_strands; i++)
		weave->is_cut |=
			weave->strands[i].length > weave->strands[i].count;
	if (fold_pieces(weave, folding))
		return;
	folding->length = weave->count;
	folding->count = 1;
}
