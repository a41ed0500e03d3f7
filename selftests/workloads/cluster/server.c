// SPDX-License-Identifier: GPL-2.0
/*
 * Works a little, sleeps a little, and never ends. With an argument it works at
 * random places, which makes its trace large.
 */
#include <stdlib.h>
#include <unistd.h>

#define WORDS (1 << 16)

static volatile long array[WORDS];

int main(int argc, char **argv)
{
	(void)argv;
	for (;;) {
		for (long i = 0; i < 16 * WORDS; i++)
			array[(argc > 1 ? random() : i) % WORDS]++;
		usleep(30000);
	}
}
