// SPDX-License-Identifier: GPL-2.0
/*
 * In one build, equal names are the same thing. Between builds lines shift, but
 * the allocations of a function mostly keep their order, their sizes and how
 * hot they are, so its two lists of sites are aligned by those.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/match.h"
#include "diff/names.h"
#include "util/alloc.h"
#include "util/order.h"

/* What speaks for a match, beside the 1 that any two of a family get. */
#define SCORE_SIZE 2
#define SCORE_PLACE 0.25
#define SCORE_SHARE 4
/* Beyond this many steps, a family's lists are paired by name. */
#define ALIGNMENT_MAX (1 << 22)

struct list {
	const struct subject **at;
	size_t count;
};

static void add_pair(struct pairs *pairs, const struct subject *a,
		     const struct subject *b)
{
	pairs->all[pairs->count++] = (struct pair){ .in = { a, b } };
}

static double value_of(const struct subject *subject, enum measure measure)
{
	return subject->figures[measure]->estimate.value;
}

/* The program may have been renamed, so an offset stands without its module. */
static const char *bare_place(const char *place)
{
	return place ? strstr(place, OFFSET_MARK) ?: place : "";
}

/* By file, and then by the number of the line or the offset. */
static int compare_places(const char *a, const char *b)
{
	const char *left = strpbrk(a, ":+");
	const char *right = strpbrk(b, ":+");
	unsigned long long x, y;

	if (!left || !right || left - a != right - b ||
	    strncmp(a, b, left - a) != 0)
		return strcmp(a, b);
	x = strtoull(left + 1, NULL, 0);
	y = strtoull(right + 1, NULL, 0);
	return COMPARE(x, y);
}

static int compare_members(const struct subject *a, const struct subject *b)
{
	int order = compare_places(bare_place(a->site), bare_place(b->site));

	return order ?:
		       compare_places(bare_place(a->caller),
				      bare_place(b->caller));
}

static int by_family(const void *left, const void *right)
{
	const struct subject *a = *(const struct subject *const *)left;
	const struct subject *b = *(const struct subject *const *)right;

	int order = strcmp(a->family, b->family) ?: compare_members(a, b);

	return order ?: strcmp(a->name, b->name);
}

static double score(const struct subject *a, const struct subject *b)
{
	double x = value_of(a, MEASURE_SHARE), y = value_of(b, MEASURE_SHARE);

	return 1 +
	       SCORE_SIZE * (value_of(a, MEASURE_DATA_SIZE) ==
			     value_of(b, MEASURE_DATA_SIZE)) +
	       SCORE_PLACE * !compare_members(a, b) +
	       fmax(SCORE_SHARE * sqrt(fmin(x, y)) * fmin(x, y) / fmax(x, y),
		    0);
}

static void pair_by_place(struct pairs *pairs, struct list a, struct list b)
{
	for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
		int order = i == a.count ? 1 :
			    j == b.count ? -1 :
					   compare_members(a.at[i], b.at[j]);

		add_pair(pairs, order <= 0 ? a.at[i] : NULL,
			 order >= 0 ? b.at[j] : NULL);
		i += order <= 0;
		j += order >= 0;
	}
}

/* best[i][j] is the highest score for the lists from i and from j on. */
static void align(struct pairs *pairs, struct list a, struct list b)
{
	double(*best)[b.count + 1] = xcalloc(a.count + 1, sizeof(*best));

	for (size_t i = a.count; i--;)
		for (size_t j = b.count; j--;)
			best[i][j] = fmax(best[i + 1][j + 1] +
						  score(a.at[i], b.at[j]),
					  fmax(best[i + 1][j], best[i][j + 1]));
	for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
		if (i < a.count && best[i][j] == best[i + 1][j])
			add_pair(pairs, a.at[i++], NULL);
		else if (j < b.count && best[i][j] == best[i][j + 1])
			add_pair(pairs, NULL, b.at[j++]);
		else
			add_pair(pairs, a.at[i++], b.at[j++]);
	}
	free(best);
}

static struct list sorted(const struct subjects *subjects)
{
	struct list list = { xcalloc(subjects->count + 1, sizeof(void *)),
			     subjects->count };

	for (size_t i = 0; i < list.count; i++)
		list.at[i] = &subjects->all[i];
	qsort(list.at, list.count, sizeof(void *), by_family);
	return list;
}

static struct list take_family(struct list *rest, const char *family)
{
	struct list taken = { rest->at, 0 };

	while (taken.count < rest->count &&
	       !strcmp(taken.at[taken.count]->family, family))
		taken.count++;
	rest->at += taken.count;
	rest->count -= taken.count;
	return taken;
}

static void match_families(struct pairs *pairs, struct list a, struct list b,
			   bool is_one_build)
{
	while (a.count || b.count) {
		bool a_is_next =
			!b.count || (a.count && by_family(a.at, b.at) < 0);
		const char *family = (a_is_next ? a : b).at[0]->family;
		struct list left = take_family(&a, family);
		struct list right = take_family(&b, family);

		if (is_one_build || left.count * right.count > ALIGNMENT_MAX)
			pair_by_place(pairs, left, right);
		else
			align(pairs, left, right);
	}
}

/* The only site without a partner that has so many @bytes in @run, or NULL. */
static struct pair *only_loose(const struct pairs *pairs, int run, double bytes)
{
	struct pair *found = NULL;

	for (struct pair *pair = pairs->all; pair < pairs->all + pairs->count;
	     pair++) {
		if (!pair->in[run] || pair->in[!run] ||
		    !pair->in[run]->is_allocated ||
		    value_of(pair->in[run], MEASURE_DATA_SIZE) != bytes)
			continue;
		if (found)
			return NULL;
		found = pair;
	}
	return found;
}

/* Inlining without debug information moves a site to another function. */
static void match_by_size(struct pairs *pairs)
{
	size_t kept = 0;

	for (size_t i = 0; i < pairs->count; i++) {
		struct pair *pair = &pairs->all[i], *other;
		double bytes;

		if (!pair->in[A] || pair->in[B])
			continue;
		bytes = value_of(pair->in[A], MEASURE_DATA_SIZE);
		other = only_loose(pairs, B, bytes);
		if (other && only_loose(pairs, A, bytes) == pair) {
			pair->in[B] = other->in[B];
			other->in[B] = NULL;
		}
	}
	for (size_t i = 0; i < pairs->count; i++)
		if (pairs->all[i].in[A] || pairs->all[i].in[B])
			pairs->all[kept++] = pairs->all[i];
	pairs->count = kept;
}

static bool includes(const struct map *all, const struct map *some)
{
	for (size_t i = 0; i < some->capacity; i++)
		if (some->entries[i].value &&
		    !map_get(all, some->entries[i].key))
			return false;
	return some->count;
}

struct pairs match_subjects(const struct profile runs[NR_RUNS],
			    enum subject_kind kind)
{
	struct list a = sorted(&runs[A].subjects[kind]);
	struct list b = sorted(&runs[B].subjects[kind]);
	struct pairs pairs = {
		xcalloc(a.count + b.count + 1, sizeof(*pairs.all)), 0
	};
	/* Samples may miss a library. */
	bool is_one_build = includes(&runs[A].builds, &runs[B].builds) ||
			    includes(&runs[B].builds, &runs[A].builds);

	match_families(&pairs, a, b, is_one_build);
	if (kind == SUBJECT_OBJECT && !is_one_build)
		match_by_size(&pairs);
	free(a.at);
	free(b.at);
	return pairs;
}
