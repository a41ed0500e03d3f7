/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which pages of a process are in memory or in swap. Reading its pagemap faults
 * nothing in, and takes its mmap_lock for a few megabytes at a time.
 */
#ifndef SURVEY_PAGES_H
#define SURVEY_PAGES_H

#include <memsamp/model.h>

#define RUNS_MAX 256

/* Runs of pages in order of address; neighbours are joined to make room. */
struct page_runs {
	struct mst_resident runs[RUNS_MAX];
	unsigned int count;
	uint64_t joined_gap; /* the widest gap that may lie inside a run */
};

/* These replace @runs. The first needs Linux 6.7, and skips holes at no cost. */
bool pages_scan(int pagemap, uint64_t start, uint64_t end,
		struct page_runs *runs);
/* It leaves out what is too large to read, and so returns false. */
bool pages_read(int pagemap, uint64_t start, uint64_t end,
		struct page_runs *runs);

#endif
