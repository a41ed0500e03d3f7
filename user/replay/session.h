/* SPDX-License-Identifier: GPL-2.0 */
/* Measures configurations on a back end, in step with the other ranks. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "replay/engine.h"
#include "replay/suite.h"
#include "replay/sweep.h"

enum backend {
	BACKEND_DEFAULT,
	BACKEND_SERIAL,
	BACKEND_OPENMP,
	BACKEND_CUDA,
	NR_BACKENDS
};

extern const char *const backend_names[NR_BACKENDS];

struct settings {
	enum backend backend;
	int64_t threads; /* 0 for the default */
	int64_t shared_memory;
	uint64_t
		stream_bytes; /* of each array on a host, or 0 for the default */
	bool is_strong;
	bool is_unpinned;
	struct tuning tuning;
	struct sweep sweep;
};

struct session {
	struct settings settings; /* with the defaults filled in */
	struct ranks ranks;
	struct engine engine;
	uint64_t memory; /* for this rank's arrays */
};

/* A rank's part in the best run. */
struct rank_figures {
	uint64_t bytes;
	double seconds;
	double bandwidth;
};

/* Bandwidths are in MB/s, of 10^6 bytes. */
struct outcome {
	const struct config *config;
	uint64_t sweep_value;
	uint64_t length;
	uint64_t count;
	int threads;
	int ranks;
	struct job job; /* this rank's, as planned */
	const char *loop_name;

	uint64_t bytes; /* of all ranks */
	double seconds; /* of the best run */
	double bandwidth;
	double *run_seconds; /* the ranks' mean; for strong scaling, the slowest's */
	struct rank_figures *by_rank;
};

/* Starts the back end. @session->settings and ->ranks are the caller's to set. */
bool session_start(struct session *session, struct failure *failure);
/* 1 with no sweep. */
size_t session_steps(const struct session *session);
/* Whether @config could be run at each step. Allocates none of its arrays. */
bool session_admit(const struct session *session, const struct config *config,
		   struct failure *failure);

/* Every rank calls these, and gets the same figures or the same failure. */
bool session_measure(struct session *session, const struct config *config,
		     size_t step, struct outcome *outcome,
		     struct failure *failure);
/* STREAM's Copy on all threads and ranks. Each rank's arrays had @array_bytes. */
bool session_stream(struct session *session, double *bandwidth,
		    uint64_t *array_bytes, struct failure *failure);

void outcome_clear(struct outcome *outcome);

#endif
