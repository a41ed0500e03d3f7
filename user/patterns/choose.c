// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "patterns/choose.h"
#include "patterns/link.h"
#include "patterns/shape.h"
#include "util/alloc.h"
#include "util/order.h"

/* A load may vanish into a gather's pattern or a scatter's, and free a place. */
#define CONTENDERS_PER_PLACE 3

static int compare_shares(const struct candidate *a, const struct candidate *b)
{
	return COMPARE(b->share.value, a->share.value)	     ?:
		       COMPARE(a->site->ip, b->site->ip)     ?:
		       COMPARE(a->site->kind, b->site->kind) ?:
		       COMPARE(a->shift, b->shift);
}

static int by_share(const void *a, const void *b)
{
	return compare_shares(*(struct candidate *const *)a,
			      *(struct candidate *const *)b);
}

static int by_score(const void *first, const void *second)
{
	const struct instruction *a = *(struct instruction *const *)first;
	const struct instruction *b = *(struct instruction *const *)second;

	return COMPARE(b->candidate.score, a->candidate.score) ?:
		       compare_shares(&a->candidate, &b->candidate);
}

static int by_kind_and_share(const void *first, const void *second)
{
	const struct pattern *p = first, *q = second;
	const struct candidate *a = p->parts->candidate;
	const struct candidate *b = q->parts->candidate;

	return COMPARE(a->site->kind, b->site->kind) ?: compare_shares(a, b);
}

/* Moves the best of those that passed to the front, and counts them. */
static size_t find_contenders(struct instruction **all, size_t count,
			      size_t top)
{
	size_t nr_contenders = 0, taken[2] = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct instruction *instruction = all[i];

		if (instruction->candidate.drop != DROP_NONE ||
		    taken[instruction->tracks->kind]++ / CONTENDERS_PER_PLACE >=
			    top)
			continue;
		all[i] = all[nr_contenders];
		all[nr_contenders++] = instruction;
	}
	return nr_contenders;
}

static void show(struct pattern *pattern, struct instruction *head,
		 const struct bond *bond, size_t max_length)
{
	struct weave weave;

	if (bond->partner) {
		*pattern = bond->pattern;
		measure_part(pattern, 1, bond->partner);
		bond->partner->is_shown = true;
	} else {
		weave_one(&weave, head, max_length);
		shape_pattern(pattern,
			      head->tracks->kind == MST_LOAD ? PATTERN_GATHER :
							       PATTERN_SCATTER,
			      &weave, head, NULL, max_length);
	}
	pattern->link = bond->link;
	measure_part(pattern, 0, head);
	head->is_shown = true;
}

static void show_top(struct instruction **contenders, size_t count,
		     const struct pattern_options *options,
		     struct patterns *found)
{
	struct bond *bonds = xcalloc(count, sizeof(*bonds));
	size_t taken[2] = { 0 };

	for (size_t i = 0; i < count && !options->no_merge; i++)
		find_bond(&bonds[i], contenders[i], contenders, count,
			  options->max_length);
	found->all = xcalloc(count, sizeof(*found->all));
	for (size_t i = 0; i < count; i++) {
		struct instruction *head = contenders[i];

		if ((bonds[i].partner || !head->is_partner) &&
		    taken[head->tracks->kind]++ < options->top)
			show(&found->all[found->count++], head, &bonds[i],
			     options->max_length);
		else if (bonds[i].partner)
			pattern_free(&bonds[i].pattern);
	}
	qsort(found->all, found->count, sizeof(*found->all), by_kind_and_share);
	free(bonds);
}

void choose_patterns(struct instruction **all, size_t count,
		     const struct pattern_options *options,
		     struct patterns *found)
{
	if (!count)
		return;
	qsort(all, count, sizeof(void *), by_score);
	show_top(all, find_contenders(all, count, options->top), options,
		 found);
	found->candidates = xcalloc(count, sizeof(void *));
	found->nr_candidates = count;
	for (size_t i = 0; i < count; i++) {
		if (all[i]->candidate.drop == DROP_NONE && !all[i]->is_shown)
			all[i]->candidate.drop = DROP_NOT_TOP;
		found->candidates[i] = &all[i]->candidate;
	}
	qsort(found->candidates, count, sizeof(void *), by_share);
}

void patterns_free(struct patterns *found)
{
	for (size_t i = 0; i < found->count; i++)
		pattern_free(&found->all[i]);
	for (size_t i = 0; i < found->nr_candidates; i++) {
		steps_free(&found->candidates[i]->steps);
		free(found->candidates[i]);
	}
	free(found->candidates);
	free(found->all);
}
