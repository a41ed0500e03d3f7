/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes that each function reads and writes in each object, over time. */
#ifndef ANALYSIS_FLOWS_H
#define ANALYSIS_FLOWS_H

#include "analysis/contacts.h"

#define FLOW_INTERVALS 32

/* The loads or the stores of a flow. Bytes are weighted. */
struct traffic {
	uint64_t seen;
	uint64_t seen_bytes;
	uint64_t in_sample; /* bytes */
	bool lacks_sizes;
	double bytes;
	double variance;
	uint32_t active; /* a bit for each interval */
	double timeline[FLOW_INTERVALS];
};

struct flow {
	uint32_t object;
	uint32_t site; /* one of the function's */
	uint64_t first; /* positions of windows */
	uint64_t last;
	struct traffic by_kind[2];
};

/* All zero but for the context is empty. */
struct flows {
	const struct context *context;
	uint32_t *flow_of; /* by contact */
	size_t nr_contacts;
	size_t contact_capacity;
	struct map ids;
	struct flow *all;
	size_t count;
	size_t capacity;

	/* Positions are in nanoseconds, or in accesses seen if there is no clock. */
	bool has_clock;
	uint64_t origin_ns;
	uint64_t seen;
	uint64_t last;
	unsigned int shift; /* intervals double as the trace goes on */
};

void flows_add(struct flows *flows, const struct sample *sample);
void flows_free(struct flows *flows);

#endif
