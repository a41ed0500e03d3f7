// SPDX-License-Identifier: GPL-2.0
/* For the seeds that lead to advice, and to lines that threads share. */
#include <pthread.h>

static volatile long grid[1024][512], counts[2];

static void *work(void *which)
{
	for (int column = 0; column < 8; column++)
		for (int row = 0; row < 1024; row++)
			counts[(long)which] += grid[row][column];
	return NULL;
}

int main(void)
{
	pthread_t other;

	pthread_create(&other, NULL, work, (void *)1);
	work(NULL);
	return pthread_join(other, NULL);
}
