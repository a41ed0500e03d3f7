// SPDX-License-Identifier: GPL-2.0
// Objects that share a line, a name, or a block that a child inherits.
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

volatile int n = 1000;

struct Grid {
	__attribute__((noinline)) explicit Grid(int count) : cells(count)
	{
	}
	std::vector<long> cells;
};

__attribute__((noinline)) void fill(volatile long *words, int count)
{
	for (int i = 0; i < count; i++)
		words[i] = i;
}

int main()
{
	std::vector<long> a(n), b(2 * n); // vectors
	long *c = new long[3 * n], *d = new long[4 * n]; // blocks
	Grid e(5 * n), f(6 * n); // grids

#pragma GCC unroll 3
	for (int i = 0; i < 3; i++)
		fill(new long[100], 100); // loop
	fill(a.data(), n);
	fill(b.data(), n);
	fill(c, 3 * n);
	fill(d, n);
	fill(e.cells.data(), n);
	fill(f.cells.data(), n);
	// clang-format off
	{ static long twin[7]; fill(twin, 7); } { static long twin[9]; fill(twin, 9); }
	// clang-format on
	if (!fork()) {
		fill(d, n);
		_exit(0);
	}
	wait(nullptr);
}
