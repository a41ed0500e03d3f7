/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of one process, and the CPUs that they are pinned to. */
#ifndef REPLAY_TEAM_H
#define REPLAY_TEAM_H

#include <sched.h>

#include "replay/ranks.h"

struct team {
	const struct openmp_plugin *openmp; /* NULL: the caller is alone */
	int max_threads;
	int default_threads;
	struct position sharing; /* of the CPUs with other ranks */
	bool pins;
	int cpus[CPU_SETSIZE]; /* a CPU of each core comes first */
	int nr_cpus;
};

/* A team of one. */
void team_init(struct team *team, struct position sharing, bool pins);
bool team_use_openmp(struct team *team, struct failure *failure);
/* Starts and pins so many threads. */
bool team_gather(const struct team *team, int threads, struct failure *failure);
void team_run(const struct team *team, int threads,
	      void (*function)(void *data, int thread), void *data);
void team_barrier(const struct team *team);

#endif
