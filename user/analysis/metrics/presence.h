/* SPDX-License-Identifier: GPL-2.0 */
/* In which slots of time each block was touched, and by what class of access. */
#ifndef ANALYSIS_METRICS_PRESENCE_H
#define ANALYSIS_METRICS_PRESENCE_H

#include "analysis/metrics/locality.h"
#include "analysis/view.h"

#define NR_SLOTS 256
#define SLOT_WORDS (NR_SLOTS / 64)

struct slot_set {
	uint64_t words[SLOT_WORDS];
};

static inline void slot_set_add(struct slot_set *set, unsigned int slot)
{
	set->words[slot / 64] |= UINT64_C(1) << slot % 64;
}

/* Asks for the blocks of some slots. */
struct presence_query {
	struct slot_set slots;
	struct metrics *metrics; /* gets them, in all and by class */
};

/* Needs NEEDS_LOCALITY. */
struct presence *presence_new(const struct context *context);
/* @class_of has the class of each site. */
void presence_add(struct presence *presence, const struct sample *sample,
		  const uint8_t *class_of, unsigned int slot);
/* What was in slot i is from now on in slot @to[i]. */
void presence_regroup(struct presence *presence, const uint8_t to[NR_SLOTS]);
/* A block that several classes touched is shared equally among them. */
void presence_count(const struct presence *presence,
		    const struct presence_query *queries, size_t nr_queries);
void presence_clear(struct presence *presence);
/* @presence may be NULL. */
void presence_free(struct presence *presence);

#endif
