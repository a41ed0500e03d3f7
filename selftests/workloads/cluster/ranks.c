// SPDX-License-Identifier: GPL-2.0
/* All ranks sweep an array, but the one that is named probes it at random. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <mpi.h>

#define WORDS (1 << 20)
#define STEPS (1L << 25)

static volatile long array[WORDS];

static __attribute__((noinline)) void sweep(void)
{
	for (long i = 0; i < STEPS; i++)
		array[i % WORDS]++;
}

static __attribute__((noinline)) void probe(void)
{
	for (uint64_t i = 0, state = 1; i < STEPS; i++) {
		state = state * 6364136223846793005 + 1;
		array[(state >> 32) % WORDS]++;
	}
}

/* MPI would spin, and take the processor from the rank that it waits for. */
static void sleep_until_all_arrive(void)
{
	MPI_Request request;
	int is_done = 0;

	MPI_Ibarrier(MPI_COMM_WORLD, &request);
	while (!MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) && !is_done)
		usleep(20000);
}

int main(int argc, char **argv)
{
	long sum = 0, total = 0;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (argc > 1 && rank == atoi(argv[1]))
		probe();
	else
		sweep();
	for (long i = 0; i < WORDS; i++)
		sum += array[i];
	sleep_until_all_arrive();
	MPI_Reduce(&sum, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
	if (!rank)
		printf("%ld\n", total / STEPS);
	return MPI_Finalize();
}
