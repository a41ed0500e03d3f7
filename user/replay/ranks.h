/* SPDX-License-Identifier: GPL-2.0 */
/* The processes of an MPI job. Without MPI there is one, and all is trivial. */
#ifndef REPLAY_RANKS_H
#define REPLAY_RANKS_H

#include "replay/plugins.h"

/* This process among some of the ranks. */
struct position {
	int number;
	int count;
};

struct ranks {
	const struct mpi_plugin *mpi; /* or NULL */
	struct position world;
	struct position host;
	struct position cpus; /* among those that may run on the same CPUs */
};

/* Joins the job if @use_mpi and a launcher started this process. */
bool ranks_start(struct ranks *ranks, bool use_mpi, struct failure *failure);
void ranks_finish(const struct ranks *ranks);

/* Every rank must call these, in the same order. */
void ranks_barrier(const struct ranks *ranks);
/* Returns everyone's @size bytes in the order of ranks. The caller frees them. */
void *ranks_exchange(const struct ranks *ranks, const void *own, size_t size);
/* Whether all are @good. If not, all get the first one's failure. */
bool ranks_agree(const struct ranks *ranks, bool good, struct failure *failure);

#endif
