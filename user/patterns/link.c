// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "patterns/link.h"
#include "patterns/shape.h"
#include "util/alloc.h"

/* Without code: how far apart the two may lie, in bytes of instructions. */
#define NEIGHBOURHOOD 256
/* And how often an inner index must return by a new route. */
#define RETURNS_ENOUGH 32

/* NULL unless it is a gather that passed the filters. */
static struct instruction *winner(const struct instruction *instruction,
				  const struct poll *poll)
{
	if (!poll->leader || 2 * poll->lead < instruction->nr_votes ||
	    poll->leader->candidate.drop != DROP_NONE)
		return NULL;
	return poll->leader;
}

static bool is_chase(const struct instruction *load)
{
	return winner(load, &load->address) == load;
}

static bool is_in_place(const struct weave *weave)
{
	return !memcmp(weave->addr[0], weave->addr[1],
		       weave->count * sizeof(uint64_t));
}

static enum pattern_kernel multi_of(const struct instruction *head)
{
	return head->tracks->kind == MST_LOAD ? PATTERN_MULTIGATHER :
						PATTERN_MULTISCATTER;
}

/* Returns @link if @pattern now holds the two; else why it does not. */
static enum link merge(struct pattern *pattern, enum pattern_kernel kernel,
		       const struct instruction *head,
		       const struct instruction *load, enum link link,
		       size_t max_length)
{
	struct weave weave;

	if (!weave_two(&weave, head, load, max_length))
		return link == LINK_REGISTERS ? LINK_UNFIT : LINK_NONE;
	if (is_in_place(&weave)) {
		weave_free(&weave);
		return head->tracks->kind == MST_STORE ? LINK_IN_PLACE :
							 LINK_NONE;
	}
	/* An entry of a suite has one element size. */
	if (kernel == PATTERN_GS &&
	    head->candidate.shift != load->candidate.shift) {
		weave_free(&weave);
		return LINK_UNFIT;
	}
	if (shape_pattern(pattern, kernel, &weave, head, load, max_length))
		return link;
	return link == LINK_REGISTERS ? LINK_UNFIT : LINK_UNKNOWN;
}

static void bind(struct bond *bond, struct instruction *load)
{
	bond->partner = load;
	load->is_partner = true;
}

static bool try_feeder(struct bond *bond, enum pattern_kernel kernel,
		       const struct instruction *head, struct instruction *load,
		       size_t max_length)
{
	if (!load)
		return false;
	bond->link = is_chase(load) ? LINK_CHASE :
				      merge(&bond->pattern, kernel, head, load,
					    LINK_REGISTERS, max_length);
	if (bond->link == LINK_REGISTERS)
		bind(bond, load);
	return bond->partner;
}

/*
 * Any two lists that repeat together make a table, and two arrays with one
 * index make a sorted one. Neither is evidence.
 */
static bool suggests_table(const struct pattern *pattern)
{
	const uint64_t *outer = pattern->parts[0].index;
	const uint64_t *inner = pattern->parts[1].index;
	uint32_t *routes = xcalloc(pattern->parts[1].span, sizeof(*routes));
	size_t nr_returns = 0, nr_with = 0, nr_against = 0;

	for (size_t i = 1; i < pattern->length; i++) {
		uint32_t *route = &routes[inner[i]];

		if (inner[i] == inner[i - 1])
			continue;
		nr_returns += *route && *route != inner[i - 1] + 1;
		*route = inner[i - 1] + 1;
		if (outer[i] == outer[i - 1])
			continue;
		if ((outer[i] > outer[i - 1]) == (inner[i] > inner[i - 1]))
			nr_with++;
		else
			nr_against++;
	}
	free(routes);
	return nr_returns >= RETURNS_ENOUGH && nr_with && nr_against;
}

static bool comes_just_before(const struct mst_site *load,
			      const struct mst_site *site)
{
	return load != site && load->kind == MST_LOAD &&
	       load->module == site->module &&
	       site->ip - load->ip <= NEIGHBOURHOOD;
}

static void try_neighbour(struct bond *bond, const struct instruction *head,
			  struct instruction *load, size_t max_length)
{
	enum link link = merge(&bond->pattern, multi_of(head), head, load,
			       LINK_ADDRESSES, max_length);

	if (link == LINK_ADDRESSES && !suggests_table(&bond->pattern)) {
		pattern_free(&bond->pattern);
		link = LINK_UNKNOWN;
	}
	if (link == LINK_ADDRESSES)
		bind(bond, load);
	if (link != LINK_NONE)
		bond->link = link;
}

void find_bond(struct bond *bond, const struct instruction *head,
	       struct instruction *const *others, size_t nr_others,
	       size_t max_length)
{
	if (head->nr_votes) {
		if (!try_feeder(bond, PATTERN_GS, head,
				winner(head, &head->value), max_length))
			try_feeder(bond, multi_of(head), head,
				   winner(head, &head->address), max_length);
		return;
	}
	for (size_t i = 0; i < nr_others && !bond->partner; i++)
		if (comes_just_before(others[i]->candidate.site,
				      head->candidate.site))
			try_neighbour(bond, head, others[i], max_length);
}
