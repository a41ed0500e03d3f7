/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cuts windows out of a thread's accesses. It alone decides which are recorded,
 * so the target may log a little more than it needs to.
 *
 * Where accesses are counted, each period of them has one window at a random
 * place: every access has the same chance, and no phase is missed by luck.
 */
#ifndef BURST_SAMPLER_H
#define BURST_SAMPLER_H

#include "record/burst/hashed.h"
#include "record/source.h"

#define GAP_FOREVER UINT64_MAX
/* From this length on, a path takes no more blocks without accesses. */
#define PATH_LIMIT (1 << 18)

/* Shared by all threads of a recording. */
struct sampling {
	const struct source_request *request;
	struct sink *sink;
	uint64_t recorded;
	uint64_t windows;
	uint64_t draws;
	struct subset subset;
};

struct sampler {
	struct sampling *sampling;
	uint64_t gap; /* accesses before the next that is recorded */
	uint32_t left; /* to record from there */
	uint64_t rest; /* of the period, after its window */
	uint64_t late; /* accesses that went by when a window was due */
	uint64_t passed; /* all of them, since the last totals event */
	uint64_t logged_from_ns; /* when the log now being read was written */
	uint64_t logged_to_ns;

	struct hashed *hashed; /* in spatial mode */
	struct mst_window window;
	uint32_t *sites;
	uint64_t *addresses;
	size_t capacity;
	uint32_t *path;
	size_t path_capacity;
	uint64_t idle; /* blocks that were logged since the last access */
};

/* The share to sample now: as requested, or halving as the file grows. */
double sampling_rate(const struct sampling *sampling);
/* From 0 to just under @bound. */
uint64_t sampling_draw(struct sampling *sampling, uint64_t bound);

void sampler_init(struct sampler *sampler, struct sampling *sampling,
		  uint32_t space, pid_t pid, pid_t tid);
void sampler_free(struct sampler *sampler);

/* A timed window is opened from outside, and closed once it has a weight. */
void sampler_open(struct sampler *sampler, uint64_t gap, uint32_t length);
void sampler_close(struct sampler *sampler, double weight, enum mst_cause end);
/* Ends a counted window early, because the accesses that follow are not next. */
void sampler_cut(struct sampler *sampler, enum mst_cause end);
/* Hands over the totals and, if nothing is skipped, the window so far. */
void sampler_flush(struct sampler *sampler);
void sampler_send(const struct sampler *sampler, struct mst_event event);

/* Accesses whose addresses are not known or, within the gap, not wanted. */
void sampler_skip(struct sampler *sampler, uint64_t count);
void sampler_window_full(struct sampler *sampler);

/* Whether the path takes another block without accesses. May end the window. */
bool sampler_has_path_room(struct sampler *sampler);
void sampler_reserve_path(struct sampler *sampler, size_t blocks);

/* Only when there is no gap. The path must be complete before the last access. */
static inline void sampler_record(struct sampler *sampler, uint32_t site,
				  uint64_t address)
{
	if (!sampler->window.count)
		sampler->window.start_ns = sampler->logged_from_ns;
	sampler->sites[sampler->window.count] = site;
	sampler->addresses[sampler->window.count++] = address;
	sampler->passed++;
	if (!--sampler->left)
		sampler_window_full(sampler);
}

#endif
