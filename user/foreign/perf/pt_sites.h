/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the ptwrite at an address means: by the table of "msctl instrument" in
 * the mapped file, else by MemGaze's .binanlys file, else a plain address.
 */
#ifndef FOREIGN_PERF_PT_SITES_H
#define FOREIGN_PERF_PT_SITES_H

#include "decode/pt_pairing.h"
#include "foreign/binanlys.h"
#include "foreign/perf/places.h"

/* What the site of a struct ptw_access stands for. */
struct pt_meaning {
	struct ptw_site ptw;
	uint32_t sites[2]; /* of the trace: one, or a load and a store */
	uint32_t nr_sites;
	bool is_raw; /* no table told */
};

/* The caller fills in the first three members, and clears the others. */
struct pt_sites {
	struct foreign *in;
	struct perf_places *places;
	struct binanlys *binanlys; /* or NULL */

	struct pt_meaning *meanings;
	size_t nr_meanings;
	size_t capacity;
	struct map known; /* from a place to 1 + its meaning */
};

/*
 * Returns the index of a meaning, or MST_NO_ID. Looking up the second of a
 * MemGaze pair makes its first one: look a packet ahead.
 */
uint32_t pt_sites_find(struct pt_sites *sites, struct address_space *space,
		       uint64_t ip);
void pt_sites_free(struct pt_sites *sites);

#endif
