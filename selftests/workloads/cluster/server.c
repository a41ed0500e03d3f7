// SPDX-License-Identifier: GPL-2.0
/* Works a little, sleeps a little, and never ends. */
#include <unistd.h>

#define WORDS (1 << 16)

static volatile long array[WORDS];

int main(void)
{
	for (;;) {
		for (long i = 0; i < 16 * WORDS; i++)
			array[i % WORDS]++;
		usleep(30000);
	}
}
