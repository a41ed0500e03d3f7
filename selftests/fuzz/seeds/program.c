// SPDX-License-Identifier: GPL-2.0
/* The program that the seeds were recorded from, and that they hold. */
#include <stdlib.h>

struct entry {
	long key;
	int uses[2];
} table[16];

static int order[12] = { 7, 1, 12, 3, 3, 15, 0, 9, 2, 11, 5, 6 };

__attribute__((noinline)) static long pick(int way, long *cells)
{
	switch (way % 6) {
	case 0:
		return cells[way];
	case 1:
		return table[way].uses[1]++;
	case 2:
		return cells[2 * way] = way;
	case 3:
		return cells[1] * cells[3];
	case 4:
		return table[way].uses[0];
	default:
		return order[way / 2];
	}
}

int main(void)
{
#if __STDC_HOSTED__
	long *cells = calloc(40, sizeof(long)), sum = 0;
#else
	long cells[40], sum = 0;
#endif

	for (int i = 0; i < 12; i++)
		cells[order[i]] = table[order[11 - i]].key + i;
	for (int i = 0; i < 12; i++)
		sum += pick(order[i], cells);
	return sum < 0;
}
