/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows the processes and mappings of a request's target through a perf dummy
 * event, for sources that give only a pid and an instruction address. It writes
 * process and mapping events to the sink. Times are CLOCK_MONOTONIC. Use it from
 * one thread at a time, in this loop:
 *
 *	wait for sideband_fd(), or for the source's own rings
 *	now = sideband_drain()
 *	for each of the source's records up to now, in time order
 *		sideband_advance(its time), then sideband_locate()
 *	sideband_advance(now)
 */
#ifndef PERF_SIDEBAND_H
#define PERF_SIDEBAND_H

#include "record/source.h"

struct sideband;

/* Where an instruction lies. */
struct place {
	uint32_t space;
	uint32_t module; /* the sink's; MST_NO_ID for code in no file */
	uint64_t offset; /* in the module's file; else 0 */
	int fd; /* of that file or a copy of the vDSO, to pread(); or -1 */
	bool is_wanted; /* inside a --function, or none was given */
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* Whether this user may follow the request's target; for honours(). */
bool sideband_is_allowed(const struct source_request *request,
			 struct source_reason *why);

/* Open it before sampling begins. @request must outlast it. NULL on failure. */
struct sideband *sideband_open(const struct source_request *request,
			       struct sink *sink, struct source_reason *why);
/* Applies what is left, and warns of a --function that nothing matched. */
void sideband_close(struct sideband *sideband);

/* Readable when there is something to drain, and four times a second. */
int sideband_fd(const struct sideband *sideband);
/*
 * Empties the rings and opens newly mapped code. Returns a time up to which
 * every change is known: keep later records for the next round.
 */
uint64_t sideband_drain(struct sideband *sideband);
/* Applies the changes up to @time_ns. Cheap when there is none. */
void sideband_advance(struct sideband *sideband, uint64_t time_ns);
/*
 * Whether the process and all its descendants had gone, or the cgroup had been
 * removed, before the last drain. Finish that round, then end.
 */
bool sideband_target_is_gone(const struct sideband *sideband);

/* Call it for samples only: it also puts the process into the trace. */
struct place sideband_locate(struct sideband *sideband, uint32_t pid,
			     uint64_t ip);

/*
 * Where the request's functions lie in process @pid or, for 0, in any process
 * of the target: sorted and apart. Returns their number; the caller frees them.
 */
size_t sideband_function_ranges(struct sideband *sideband, uint32_t pid,
				struct address_range **ranges);
/* Grows whenever code is mapped, or a process comes or goes: ask again then. */
uint64_t sideband_code_changes(const struct sideband *sideband);

#endif
