// SPDX-License-Identifier: GPL-2.0
/* Usage: uneven early | middle | threads, which says where the first uses lie. */
#include <pthread.h>
#include <string.h>

#define LINE 64
#define NR_THREADS 4
#define HOT_LINES 256
#define OWN_LINES 8192
#define COLD_LINES (NR_THREADS * OWN_LINES)

static char hot[HOT_LINES * LINE];
static char cold[COLD_LINES * LINE];

static void sweep(volatile char *data, long lines, int times)
{
	while (times--)
		for (long i = 0; i < lines; i++)
			data[i * LINE] = 1;
}

static void *work(void *data)
{
	sweep(data, OWN_LINES, 20);
	return NULL;
}

static int run_threads(void)
{
	pthread_t threads[NR_THREADS];

	for (long i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, work,
				   cold + i * OWN_LINES * LINE))
			return 1;
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	int before;

	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "threads") == 0)
		return run_threads();
	before = strcmp(argv[1], "middle") == 0 ? 1000 : 0;
	sweep(hot, HOT_LINES, before);
	sweep(cold, COLD_LINES, 1);
	sweep(hot, HOT_LINES, 2000 - before);
	return 0;
}
