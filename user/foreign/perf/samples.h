/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of a perf.data file as points, and the count of those it lost. */
#ifndef FOREIGN_PERF_SAMPLES_H
#define FOREIGN_PERF_SAMPLES_H

#include "decode/perf_point.h"
#include "foreign/perf/places.h"

/* All that matters of a memory sample: it waits for its turn in this form. */
struct perf_access {
	struct perf_point point;
	uint64_t time;
	uint64_t ip;
	uint64_t period;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	bool in_kernel;
};

/* The caller fills in the first three members, and clears the others. */
struct perf_samples {
	struct foreign *in;
	struct perf_header *header;
	struct perf_places *places;

	size_t nr_prepared; /* of the events */
	enum mst_unit unit; /* of the period of a point */
	enum mst_unit aux_unit; /* and of a sample with trace */
	uint64_t nr_points;
	uint64_t nr_undirected; /* of these, neither load nor store */
	uint64_t time;

	/* The last point: clearing a new one costs more than filling it in. */
	struct mst_window window;
	uint32_t site;
	uint32_t level;

	uint64_t lost_in_rings;
	uint64_t lost_totals; /* the same again, from newer versions of perf */
	uint64_t lost_otherwise;
	uint64_t nr_throttles;
};

/* Counts any sample. Returns whether it is of memory, and fills in @access. */
bool perf_samples_decode(struct perf_samples *samples,
			 struct perf_file_event *event,
			 const struct perf_record *record,
			 struct perf_access *access);
/* Takes them in time order. */
void perf_samples_add(struct perf_samples *samples,
		      const struct perf_access *access);
/* Takes the records of loss and throttling, and passes over others. */
void perf_samples_add_loss(struct perf_samples *samples,
			   const struct perf_file_event *event,
			   const struct perf_record *record);

/* Completes the trace's description, and tells the user of doubts. */
void perf_samples_finish(struct perf_samples *samples);

/* "3 samples (2 of cycles, 1 of faults)", for a message. */
void perf_samples_describe(const struct perf_samples *samples, char *text,
			   size_t size);

#endif
