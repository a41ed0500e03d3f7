// SPDX-License-Identifier: GPL-2.0
/* MPI's default error handler ends the job, so no call here can fail. */
#include <mpi.h>

#include "replay/plugins.h"

static void start(int *rank, int *ranks)
{
	int provided;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

static void barrier(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

static void exchange(const void *own, void *all, size_t size)
{
	MPI_Allgather(own, size, MPI_BYTE, all, size, MPI_BYTE, MPI_COMM_WORLD);
}

static void finish(void)
{
	MPI_Finalize();
}

const struct mpi_plugin PLUGIN_TABLE = { start, barrier, exchange, finish };
