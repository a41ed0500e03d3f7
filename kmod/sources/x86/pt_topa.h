/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables of physical addresses (ToPA) that lead Intel PT through an AUX
 * area: one entry for each page, and the last table links back to the first.
 * Change them only while tracing is off, as the CPU may cache entries.
 */
#ifndef MEMSAMP_PT_TOPA_H
#define MEMSAMP_PT_TOPA_H

#include "ring.h"

#define TOPA_END BIT_ULL(0)
#define TOPA_INT BIT_ULL(2)
#define TOPA_STOP BIT_ULL(4)

/* The fields of MSR_IA32_RTIT_OUTPUT_MASK. */
#define TOPA_LOW_MASK GENMASK_ULL(6, 0)
#define TOPA_INDEX GENMASK_ULL(31, 7)
#define TOPA_OFFSET GENMASK_ULL(63, 32)

struct topa {
	u64 **tables;
	unsigned int nr_tables;
	size_t size; /* of the area */
};

/* A place in the area, as the two output registers have it. */
struct topa_pointer {
	u64 base;
	u64 mask;
};

/* Less than the whole area. The last two positions are multiples of a page. */
struct topa_span {
	u64 start;
	u64 interrupt; /* output that gets here raises the PMI, and goes on */
	u64 stop;
};

/* After a failure too, topa_free() frees what there is. */
int topa_build(struct topa *topa, const struct memsamp_area *area, int node);
void topa_free(struct topa *topa);

/* Marks the ends of @span, and returns its start. */
struct topa_pointer topa_mark(struct topa *topa, const struct topa_span *span);
void topa_unmark(struct topa *topa, const struct topa_span *span);

bool topa_has_table(const struct topa *topa, u64 base);
/* Bytes from the start of @span to @pointer; -ERANGE if it is not in @span. */
long topa_distance(const struct topa *topa, const struct topa_span *span,
		   struct topa_pointer pointer);

#endif
