/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the Intel PT of a perf.data file into windows, by whatever table fits. */
#ifndef FOREIGN_PERF_PT_WINDOWS_H
#define FOREIGN_PERF_PT_WINDOWS_H

#include "foreign/perf/places.h"
#include "foreign/perf/pt_totals.h"

/* Whose trace some bytes are. */
struct pt_owner {
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint64_t time; /* at their end, or soon after */
};

struct pt_windows;
/* The trace that one ring received. */
struct pt_track;

/* Reads the .binanlys file, if there is one. NULL after foreign_fail(). */
struct pt_windows *pt_windows_new(struct foreign *in,
				  struct perf_places *places);
void pt_windows_free(struct pt_windows *windows);
const struct pt_totals *pt_windows_totals(const struct pt_windows *windows);

/* NULL after foreign_fail(). */
struct pt_track *pt_track_new(struct pt_windows *windows);
void pt_track_free(struct pt_track *track);

/* The next bytes of a trace that is meant to be whole. */
void pt_track_feed(struct pt_track *track, const struct pt_owner *owner,
		   struct perf_bytes bytes);
/* Bytes of it are missing here. */
void pt_track_lose(struct pt_track *track);
void pt_track_end(struct pt_track *track);

/*
 * A copy of the ring's newest bytes, which may overlap the copy before. Its
 * windows together stand for @period in @unit.
 */
void pt_track_snapshot(struct pt_track *track, const struct pt_owner *owner,
		       struct perf_bytes bytes, enum mst_unit unit,
		       uint64_t period);

#endif
