// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/survey/pages.h"
#include "util/alloc.h"

#define PAGES_AT_ONCE 4096
/* Even a hole takes 8 bytes a page to read: this is 64 GiB, and 0.1 s. */
#define READ_PAGES_MAX (UINT64_C(1) << 24)
#define ENTRY_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

/* PAGEMAP_SCAN, which older kernel headers lack. */
#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)
#define SCAN_PRESENT_OR_SWAPPED (1 << 3 | 1 << 4)

struct scan_region {
	uint64_t start, end, categories;
};

struct scan_request {
	uint64_t size, flags, start, end, walk_end, regions, nr_regions;
	uint64_t max_pages, inverted, all_of, any_of, returned;
};

static void append(struct page_runs *runs, struct mst_resident run)
{
	struct mst_resident *next = &runs->runs[runs->count];

	if (runs->count && run.start - next[-1].end <= runs->joined_gap) {
		next[-1].end = run.end;
		next[-1].bytes += run.bytes;
	} else {
		*next = run;
		runs->count++;
	}
}

static void add_run(struct page_runs *runs, uint64_t start, uint64_t end)
{
	while (runs->count == RUNS_MAX) {
		runs->joined_gap = MAX(2 * runs->joined_gap, 4096);
		runs->count = 0;
		for (unsigned int i = 0; i < RUNS_MAX; i++)
			append(runs, runs->runs[i]);
	}
	append(runs, (struct mst_resident){ start, end, end - start });
}

bool pages_scan(int pagemap, uint64_t start, uint64_t end,
		struct page_runs *runs)
{
	struct scan_region found[128] = { 0 };
	struct scan_request request = {
		.size = sizeof(request),
		.end = end,
		.regions = (uintptr_t)found,
		.nr_regions = ARRAY_SIZE(found),
		.max_pages = PAGES_AT_ONCE,
		.any_of = SCAN_PRESENT_OR_SWAPPED,
		.returned = SCAN_PRESENT_OR_SWAPPED,
	};

	runs->count = runs->joined_gap = 0;
	for (request.start = start; request.start < end;
	     request.start = request.walk_end) {
		int count = ioctl(pagemap, SCAN_IOCTL, &request);

		if (count < 0 || request.walk_end <= request.start)
			return false;
		for (int i = 0; i < count; i++)
			add_run(runs, found[i].start, found[i].end);
		/* Some kernels understate how far they got. */
		if (count)
			request.walk_end =
				MAX(request.walk_end, found[count - 1].end);
	}
	return true;
}

bool pages_read(int pagemap, uint64_t start, uint64_t end,
		struct page_runs *runs)
{
	uint64_t size = getpagesize(), page = start / size;
	uint64_t entries[PAGES_AT_ONCE];

	runs->count = runs->joined_gap = 0;
	if (end / size - page > READ_PAGES_MAX)
		return false;
	while (page < end / size) {
		size_t count = MIN(end / size - page, PAGES_AT_ONCE);
		ssize_t got = pread(pagemap, entries, count * sizeof(*entries),
				    (off_t)(page * sizeof(*entries)));

		if (got <= 0)
			break;
		for (size_t i = 0; i < got / sizeof(*entries); i++, page++)
			if (entries[i] & ENTRY_PRESENT_OR_SWAPPED)
				add_run(runs, page * size, (page + 1) * size);
	}
	return true;
}
