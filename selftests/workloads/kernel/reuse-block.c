// SPDX-License-Identifier: GPL-2.0
/*
 * Two functions in turn allocate a block, which gets the same address, read it
 * and free it. Only the time of a sample tells whose block it is in. They sleep
 * around the reading, which ends a batch of pebs and a window of pt.
 *
 * Usage: reuse-block read|plant ROUNDS   with "plant", a model sees the loads
 *
 * cflags: -fno-optimize-sibling-calls
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/memsamp_model.h>

#define WORDS 64
#define NAP_US 20000

static long nr_rounds;
static int plants;
static uintptr_t last_block;

static inline __attribute__((always_inline)) void use(volatile long *block)
{
	if (!block || (last_block && last_block != (uintptr_t)block))
		exit(1);
	last_block = (uintptr_t)block;
	for (long round = 0; round < nr_rounds; round++) {
		if (plants)
			memsamp_plant_load(block + round % WORDS,
					   MEMSAMP_PLANT_TIMES(16));
		else
			(void)block[round % WORDS];
	}
}

static __attribute__((noipa)) void use_first(long *block)
{
	use(block);
}

static __attribute__((noipa)) void use_second(long *block)
{
	use(block);
}

static __attribute__((noipa)) void first(void)
{
	long *block = malloc(WORDS * sizeof(*block));

	usleep(NAP_US);
	use_first(block);
	usleep(NAP_US);
	free(block);
}

static __attribute__((noipa)) void second(void)
{
	long *block = malloc(WORDS * sizeof(*block));

	usleep(NAP_US);
	use_second(block);
	usleep(NAP_US);
	free(block);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	plants = !strcmp(argv[1], "plant");
	nr_rounds = atol(argv[2]);
	first();
	second();
	return 0;
}
