/* SPDX-License-Identifier: GPL-2.0 */
/* Gives objects their ids and names. Equal ones of all processes are one. */
#ifndef ANALYSIS_ROSTER_H
#define ANALYSIS_ROSTER_H

#include "analysis/objects.h"
#include "util/map.h"

struct roster {
	const struct mst_reader *trace;
	struct object *all;
	size_t count;
	size_t capacity;
	/* These lead to 1 + an id. */
	struct map by_name; /* by a hash of what tells it from the others */
	struct map by_sites;
	struct map by_granule;
	struct map namesakes; /* by each name that an object may go by */
	struct map owned; /* what must be freed */
};

void roster_init(struct roster *roster, const struct mst_reader *trace);
void roster_free(struct roster *roster);

/* Each returns an id, and adds the object if it is new. */
uint32_t roster_mapping(struct roster *roster, const struct mst_event *event);
uint32_t roster_allocation(struct roster *roster,
			   const struct mst_event *event);
/* The blocks of an allocation site. A later allocation sets their storage. */
uint32_t roster_site(struct roster *roster, uint32_t site, uint32_t caller);

/* Addresses that no event covers are grouped by nearness, in these units. */
#define GRANULE_SIZE (UINT64_C(16) << 20)

uint32_t roster_granule(struct roster *roster, uint64_t address);

#endif
