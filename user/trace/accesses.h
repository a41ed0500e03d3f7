/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The site and address columns. Writer and reader run the same predictor, and
 * the file holds one control byte for each access and what was not predicted.
 */
#ifndef TRACE_ACCESSES_H
#define TRACE_ACCESSES_H

#include "trace/bytes.h"
#include "trace/format.h"

#define NR_REGIONS 256

/* All zero is a predictor that knows no sites. */
struct predictor {
	struct site_history *sites; /* by id + 1; the first precedes a chunk */
	uint32_t *used; /* which of them this chunk has changed */
	uint32_t nr_used;
	uint32_t nr_sites;
	uint32_t capacity;
	uint32_t last_slot;
	uint64_t last_address;
	uint64_t last_in_region[NR_REGIONS];
};

/* Admits the ids below @nr_sites. Returns 0 or -ENOMEM. */
int predictor_grow(struct predictor *predictor, uint32_t nr_sites);
/* Forgets all history, so that each chunk can be read without the others. */
void predictor_reset(struct predictor *predictor);
void predictor_free(struct predictor *predictor);

/* Returns 0, -ENOMEM, or -EINVAL with nothing changed for an unknown site. */
int accesses_encode(struct predictor *predictor,
		    struct buffer sections[NR_SECTIONS], const uint32_t *site,
		    const uint64_t *addr, uint32_t count);

/* False for bad data. BUFFER_SLACK readable bytes must follow the sections. */
bool accesses_decode(struct predictor *predictor,
		     struct cursor sections[NR_SECTIONS], uint32_t *site,
		     uint64_t *addr, uint32_t count);

#endif
