/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The site and address columns. Writer and reader run the same predictor, and
 * the file holds a control byte for each address and what was not predicted.
 */
#ifndef TRACE_ACCESSES_H
#define TRACE_ACCESSES_H

#include "trace/bytes.h"
#include "trace/format.h"

/* Sites whose ids differ by a multiple of this share a history. */
#define NR_HISTORIES 16384

struct site_history {
	uint64_t address;
	uint64_t stride;
	uint64_t from_previous; /* the access before it, of any site */
};

/* All zero at the start of a chunk, which can so be read without the others. */
struct predictor {
	uint64_t last_address;
	struct site_history histories[NR_HISTORIES];
};

/* Returns 0 or -ENOMEM. */
int accesses_encode(struct predictor *predictor,
		    struct buffer sections[NR_SECTIONS], const uint32_t *site,
		    const uint64_t *addr, size_t count);

/*
 * False if the sections hold too little; the sites may be any numbers.
 * BUFFER_SLACK readable bytes must follow the sections.
 */
bool accesses_decode(struct predictor *predictor,
		     struct cursor sections[NR_SECTIONS], uint32_t *site,
		     uint64_t *addr, size_t count);

bool sites_are_below(const uint32_t *site, size_t count, uint32_t limit);

#endif
