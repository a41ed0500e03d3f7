// SPDX-License-Identifier: GPL-2.0
/* Threads that sweep, probe and allocate, for a trace of several chunks. */
#include <pthread.h>
#include <stdlib.h>

#define THREADS 3
#define ROUNDS 32
#define CELLS 4096

struct cell {
	volatile long key;
	volatile long count;
};

struct cell cells[CELLS];
volatile long counters[THREADS] __attribute__((aligned(64)));

static void *work(void *argument)
{
	size_t id = (size_t)argument, state = id;

	for (int round = 0; round < ROUNDS; round++) {
		volatile long *own = malloc(CELLS * sizeof(*own));

		for (int i = 0; own && i < CELLS; i++) {
			state = state * 6364136223846793005 + 1;
			own[i] = cells[(state >> 40) % CELLS].key;
			counters[id]++;
		}
		free((void *)own);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, (void *)i))
			return 1;
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
