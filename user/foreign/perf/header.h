/* SPDX-License-Identifier: GPL-2.0 */
/* What a perf.data file says of its events, its machine and its binaries. */
#ifndef FOREIGN_PERF_HEADER_H
#define FOREIGN_PERF_HEADER_H

#include "decode/perf_cursor.h"
#include "decode/perf_record.h"
#include "foreign/format.h"
#include "util/map.h"

/* The records that perf adds to the kernel's. */
enum perf_file_record {
	PERF_FILE_FIRST = 64,
	PERF_FILE_ATTR = 64,
	PERF_FILE_TRACING_DATA = 66,
	PERF_FILE_BUILD_ID = 67,
	PERF_FILE_ROUND = 68,
	PERF_FILE_AUXTRACE_INFO = 70,
	PERF_FILE_AUXTRACE = 71,
	PERF_FILE_FEATURE = 80,
	PERF_FILE_COMPRESSED = 81,
	PERF_FILE_COMPRESSED2 = 83,
};

enum perf_pmu {
	PERF_PMU_OTHER,
	PERF_PMU_CORE,
	PERF_PMU_IBS_OP,
	PERF_PMU_PT,
	PERF_PMU_SPE,
};

struct perf_file_event {
	struct perf_event_attr attr;
	char name[80]; /* printable, and never empty */

	/* The reader's; at first 0. */
	uint64_t nr_samples;
	uint64_t nr_points;
	bool is_ibs;
	bool gives_addresses;
	unsigned int counted; /* enum perf_counted */
};

struct perf_build_id {
	char *path;
	uint32_t size;
	uint8_t bytes[PERF_BUILD_ID_MAX];
};

struct perf_header {
	bool swapped;
	bool is_folder; /* more records are in data.0, data.1... */
	bool is_unfinished;
	bool is_intel;
	uint64_t data_end; /* UINT64_MAX if only the end of the file tells */

	struct perf_file_event *events;
	size_t nr_events;
	size_t events_capacity;
	struct map event_ids; /* to 1 + the event's index */
	size_t nr_ids;
	size_t nr_rings; /* the most ids that one event has */
	struct map pmus; /* from an event's type to its enum perf_pmu */

	struct perf_build_id *build_ids;
	size_t nr_build_ids;
	size_t build_ids_capacity;
};

bool perf_header_recognise(const uint8_t *head, size_t size);

/*
 * These two also fill in the host and the command of @in->info, and return 0
 * or what foreign_fail() did.
 */

/* Leaves the stream at the first record. */
int perf_header_read(struct foreign *in, struct perf_header *header);
/* Takes an ATTR, BUILD_ID or FEATURE record, and passes over any other. */
int perf_header_add(struct foreign *in, struct perf_header *header,
		    struct perf_bytes record);

void perf_header_free(struct perf_header *header);

/* The event that wrote one of the kernel's records, or NULL. */
struct perf_file_event *perf_header_event(const struct perf_header *header,
					  struct perf_bytes record);
enum perf_pmu perf_header_pmu(const struct perf_header *header,
			      const struct perf_event_attr *attr);
bool perf_header_has_pmu(const struct perf_header *header, enum perf_pmu pmu);

static inline struct perf_cursor
perf_header_cursor(const struct perf_header *header, struct perf_bytes bytes)
{
	return (struct perf_cursor){ bytes.data, bytes.size, header->swapped,
				     false };
}

#endif
