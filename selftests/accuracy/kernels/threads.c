// SPDX-License-Identifier: GPL-2.0
/* Four threads sweep their parts of SIZE values and look up a shared table. */
#include <pthread.h>

#include "../../bench/kernels/kernel.h"

#define NR_THREADS 4
#define TABLE_SIZE (1 << 17)

struct worker {
	pthread_t thread;
	const uint32_t *table;
	uint32_t *values;
	long count;
	long passes;
};

static void *work(void *argument)
{
	const struct worker worker = *(struct worker *)argument;

	for (long pass = 0; pass < worker.passes; pass++)
		for (long i = 0; i < worker.count; i++)
			worker.values[i] +=
				worker.table[worker.values[i] % TABLE_SIZE];
	return NULL;
}

int main(int argc, char **argv)
{
	long each = number(argc, argv, 1) / NR_THREADS;
	uint32_t *values = zeroed(each * NR_THREADS, sizeof(*values));
	uint32_t *table = zeroed(TABLE_SIZE, sizeof(*table));
	struct worker workers[NR_THREADS];

	for (long i = 0; i < each * NR_THREADS; i++)
		values[i] = random32();
	for (long i = 0; i < TABLE_SIZE; i++)
		table[i] = random32();
	for (int i = 0; i < NR_THREADS; i++) {
		workers[i] = (struct worker){ .table = table,
					      .values = values + i * each,
					      .count = each,
					      .passes = number(argc, argv, 2) };
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(workers[i].thread, NULL);
	printf("%u\n", values[each]);
	free(values);
	free(table);
	return 0;
}
