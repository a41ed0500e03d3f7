/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder noted of the machine that the program ran on. */
#ifndef PREDICT_MACHINE_H
#define PREDICT_MACHINE_H

#include <memsamp/model.h>

#define NR_CACHE_LEVELS 3
#define NR_TLB_LEVELS 2

/* 0 for what is not known. */
struct machine {
	uint64_t cache_bytes[NR_CACHE_LEVELS];
	uint64_t line_bytes;
	uint64_t page_bytes;
	uint64_t huge_page_bytes;
	uint64_t tlb_entries[NR_TLB_LEVELS];
	uint64_t huge_tlb_entries[NR_TLB_LEVELS];
	uint64_t has_huge_pages_unasked;
	uint64_t was_attached; /* so memory was touched before the recording */
};

/* Passes over tables of other things. */
void machine_add_table(struct machine *machine, const struct mst_table *table);

#endif
