// SPDX-License-Identifier: GPL-2.0
/* Three ways through the same 32 MiB, for a first report to tell apart. */
#include <stdint.h>
#include <stdio.h>

#define SIDE 2048
#define CELLS (SIDE * SIDE)
#define ROUNDS 4

static uint64_t grid[SIDE][SIDE];

/* Each cell names another, and together they form one long cycle. */
static __attribute__((noinline)) void link_cells(void)
{
	for (uint64_t cell = 0; cell < CELLS; cell++)
		grid[cell / SIDE][cell % SIDE] =
			(cell * 1664525 + 1013904223) % CELLS;
}

static __attribute__((noinline)) uint64_t sum_by_rows(uint64_t sum)
{
	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			sum += grid[row][column];
	return sum;
}

static __attribute__((noinline)) uint64_t sum_by_columns(uint64_t sum)
{
	for (int column = 0; column < SIDE; column++)
		for (int row = 0; row < SIDE; row++)
			sum += grid[row][column];
	return sum;
}

static __attribute__((noinline)) uint64_t follow_links(uint64_t sum)
{
	uint64_t cell = sum % CELLS;

	for (int step = 0; step < CELLS / 4; step++)
		cell = grid[cell / SIDE][cell % SIDE];
	return sum + cell;
}

int main(void)
{
	uint64_t sum = 0;

	link_cells();
	for (int round = 0; round < ROUNDS; round++)
		sum = follow_links(sum_by_columns(sum_by_rows(sum)));
	printf("checksum %llu\n", (unsigned long long)sum);
	return 0;
}
