// SPDX-License-Identifier: GPL-2.0
/*
 * Plants accesses for a hardware model. Each round has 48 at every level: 36 loads
 * from line LEVEL of a page at 0x10000000, which take 10 + 100 * LEVEL cycles,
 * and 12 stores to the line 16 further on.
 *
 * Usage: plant ROUNDS          runs them
 *        plant ROUNDS threads  after a line on stdin, in a new thread on
 *                              each CPU N, with the page 0x10000 * N on
 *
 * cflags: -pthread
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/memsamp_model.h>

#define BASE ((char *)0x10000000)
#define CPU_STRIDE 0x10000
#define MAX_CPUS 64
#define LINE 64

static long nr_rounds;

static __attribute__((noinline)) void load_line(const char *page, long level)
{
	memsamp_plant_load(page + level * LINE,
			   MEMSAMP_PLANT(level, 10 + 100 * level) |
				   MEMSAMP_PLANT_TIMES(36));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly stores. */
static __attribute__((noinline)) void store_line(char *page, long level)
{
	memsamp_plant_store(page + (16 + level) * LINE,
			    MEMSAMP_PLANT_TIMES(12));
}

static void *plant(void *page)
{
	for (long round = 0; round < nr_rounds; round++) {
		for (long level = 0; level < MEMSAMP_PLANT_LEVELS; level++) {
			load_line(page, level);
			store_line(page, level);
		}
	}
	return NULL;
}

static int plant_on_each_cpu(void)
{
	long nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for (long cpu = 0; cpu < nr_cpus && cpu < MAX_CPUS; cpu++) {
		pthread_attr_t attributes;
		pthread_t thread;
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		pthread_attr_init(&attributes);
		pthread_attr_setaffinity_np(&attributes, sizeof(set), &set);
		if (pthread_create(&thread, &attributes, plant,
				   BASE + cpu * CPU_STRIDE))
			return 1;
		pthread_join(thread, NULL);
		pthread_attr_destroy(&attributes);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 2 ||
	    mmap(BASE, (size_t)MAX_CPUS * CPU_STRIDE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
		 0) != BASE)
		return 2;
	nr_rounds = atol(argv[1]);
	if (argc == 2)
		return plant(BASE) != NULL;
	while (getchar() > '\n')
		;
	return plant_on_each_cpu();
}
