// SPDX-License-Identifier: GPL-2.0
// Namespaces, overloads, a template and an operator.
#define APART __attribute__((noipa))

namespace geometry
{
struct Grid {
	long cells[64];

	APART long sum(int count) const;
	APART long sum(int from, int to) const;
	APART long operator[](int index) const;
};

long Grid::sum(int count) const
{
	return cells[count] + cells[0];
}

long Grid::sum(int from, int to) const
{
	return cells[from] - cells[to];
}

long Grid::operator[](int index) const
{
	return cells[index];
}

template <typename T> APART T twice(const T *value)
{
	return *value + *value;
}
} // namespace geometry

APART long checksum(const geometry::Grid &grid)
{
	return grid.cells[1];
}

int main()
{
	static geometry::Grid grid;
	int one = 1;

	return grid.sum(1) + grid.sum(1, 2) + grid[3] + checksum(grid) +
	       geometry::twice(grid.cells) + geometry::twice(&one) - 2;
}
