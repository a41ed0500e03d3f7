/* SPDX-License-Identifier: GPL-2.0 */
/* Which bytes of each cache line each thread uses, and from which site. */
#ifndef ANALYSIS_CLAIMS_H
#define ANALYSIS_CLAIMS_H

#include "analysis/fields.h"

/*
 * Until a process shows a second thread, only this many of its latest accesses
 * are kept: the earlier ones had nobody to share with.
 */
#define CLAIMS_BACKLOG (1u << 16)

/* What one site did to one object, in one line and one thread. */
struct claim {
	uint64_t line;
	uint64_t bytes; /* a bit for each byte, or each 64th of a longer line */
	double weight;
	uint64_t seen;
	uint64_t first_ns;
	uint64_t last_ns;
	uint32_t thread;
	uint32_t site;
	uint32_t object;
	uint32_t field; /* of the first access */
};

struct claimant {
	uint32_t space;
	uint32_t pid;
	uint32_t tid;
};

/* All zero but for the context of the fields is empty. */
struct claims {
	struct fields fields;
	struct claim *all; /* a hash table, until it is packed */
	size_t count;
	size_t capacity;
	struct claimant *threads; /* by the samples' numbers */
	size_t thread_capacity;
	bool has_threads; /* some process has several */
	bool lacks_sizes;

	struct map backlogs; /* by space */
	uint32_t *sizes; /* by site */
	size_t nr_sites;
	size_t size_capacity;
};

void claims_add(struct claims *claims, const struct sample *sample);
/* Moves the claims to the start of their table. No more can be added. */
void claims_pack(struct claims *claims);
/* The bytes that a bit of a claim stands for are 1 << this. */
unsigned int claims_grain(const struct claims *claims);
void claims_free(struct claims *claims);

#endif
