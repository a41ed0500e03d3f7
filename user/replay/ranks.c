// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "replay/ranks.h"
#include "util/alloc.h"

struct seat {
	char host[HOST_NAME_MAX + 1];
	cpu_set_t cpus;
};

/* How many ranks the launcher started at the least, or 0 with no launcher. */
static int launched_ranks(void)
{
	const char *mpirun =
		getenv("OMPI_COMM_WORLD_SIZE") ?: getenv("PMI_SIZE");
	const char *srun = getenv("SLURM_STEP_NUM_TASKS");

	if (mpirun)
		return atoi(mpirun);
	/* A step of one task is as often a shell as an MPI job. */
	if (srun)
		return atoi(srun) > 1 ? atoi(srun) : 0;
	return getenv("PMIX_RANK") != NULL;
}

static struct position position_among(const struct seat *seats,
				      struct position world, size_t compared)
{
	struct position position = { 0 };

	for (int rank = 0; rank < world.count; rank++)
		if (!memcmp(&seats[rank], &seats[world.number], compared)) {
			position.number += rank < world.number;
			position.count++;
		}
	return position;
}

static void find_neighbours(struct ranks *ranks)
{
	struct seat own, *seats;

	memset(&own, 0, sizeof(own));
	gethostname(own.host, sizeof(own.host) - 1);
	sched_getaffinity(0, sizeof(own.cpus), &own.cpus);
	seats = ranks_exchange(ranks, &own, sizeof(own));
	ranks->host = position_among(seats, ranks->world, sizeof(own.host));
	ranks->cpus = position_among(seats, ranks->world, sizeof(own));
	free(seats);
}

bool ranks_start(struct ranks *ranks, bool use_mpi, struct failure *failure)
{
	int launched = use_mpi ? launched_ranks() : 0;

	*ranks = (struct ranks){ NULL, { 0, 1 }, { 0, 1 }, { 0, 1 } };
	if (!launched)
		return true;
	ranks->mpi = plugin_load(
		"mpi",
		"build it where mpicc is found, or give --no-mpi for separate runs",
		failure);
	if (!ranks->mpi)
		return false;
	ranks->mpi->start(&ranks->world.number, &ranks->world.count);
	if (ranks->world.count < launched)
		return refuse(
			failure,
			"%d ranks were started, but MPI joined only %d; use the launcher of the MPI that built msctl, or srun --mpi=pmix",
			launched, ranks->world.count);
	find_neighbours(ranks);
	return true;
}

void ranks_finish(const struct ranks *ranks)
{
	if (ranks->mpi)
		ranks->mpi->finish();
}

void ranks_barrier(const struct ranks *ranks)
{
	if (ranks->mpi)
		ranks->mpi->barrier();
}

void *ranks_exchange(const struct ranks *ranks, const void *own, size_t size)
{
	void *all = xcalloc(ranks->world.count, size);

	if (ranks->mpi)
		ranks->mpi->exchange(own, all, size);
	else
		memcpy(all, own, size);
	return all;
}

bool ranks_agree(const struct ranks *ranks, bool good, struct failure *failure)
{
	bool *verdicts = ranks_exchange(ranks, &good, sizeof(good));
	struct failure *failures;
	int rank = 0;

	while (rank < ranks->world.count && verdicts[rank])
		rank++;
	free(verdicts);
	if (rank == ranks->world.count)
		return good;
	failures = ranks_exchange(ranks, failure, sizeof(*failure));
	*failure = failures[rank];
	free(failures);
	return rank ? refuse_at(failure, "rank %d", rank) : false;
}
