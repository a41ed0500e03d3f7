/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns PTWRITE packets into accesses. An instrumented program writes the one
 * or two registers of each address, and a table says what they are.
 */
#ifndef DECODE_PT_PAIRING_H
#define DECODE_PT_PAIRING_H

#include <inttypes.h>

#include "decode/pt_decoder.h"

enum ptw_role {
	PTW_ONLY, /* address = payload * scale + displacement */
	PTW_FIRST, /* the base */
	PTW_SECOND, /* address = base + payload * scale + displacement */
};

/* What one ptwrite instruction means. Of a first, only @site is used. */
struct ptw_site {
	enum ptw_role role;
	uint32_t site; /* the caller's; the same for a first and its second */
	uint32_t scale;
	bool wraps_at_32; /* the access has a 32-bit address size */
	int64_t displacement;
	uint32_t implied_loads; /* constant loads that the access stands for */
	/* Of a string, whose first gives the number of elements; or 0. */
	uint32_t element_size;
};

struct ptw_access {
	uint32_t site;
	uint32_t implied_loads;
	uint64_t addr;
	uint64_t tsc; /* as in its last packet */
};

/* A few bytes of trace can claim any number of elements. */
#define PTW_ELEMENTS_MAX (1 << 21)
#define PTW_LONG_STRINGS                                                       \
	"%" PRIu64                                                             \
	" repeated string instructions are left out, as they are too long for a window"

/* The caller fills in the first five members, and clears the others. */
struct ptw_pairing {
	/* Returns false if it knows no ptwrite at @ip. */
	bool (*lookup)(void *context, uint64_t ip, struct ptw_site *site);
	void (*access)(void *context, const struct ptw_access *access);
	/* Accesses may be missing here: end the window. It may be empty. */
	void (*gap)(void *context);
	void *context;
	/* What strings may still add. The caller renews it. */
	uint64_t elements_left;

	uint64_t halves; /* packets dropped, as their partner was missing */
	uint64_t unknown; /* packets dropped, as the lookup failed */
	uint64_t long_strings; /* left out, as they had more */

	bool has_base;
	uint32_t base_site;
	uint64_t base;
};

/* These fit a struct ptw_handler whose context is a struct ptw_pairing. */
void ptw_pair_packet(void *pairing, const struct ptw_packet *packet);
void ptw_pair_gap(void *pairing);

#endif
