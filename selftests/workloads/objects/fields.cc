// SPDX-License-Identifier: GPL-2.0
// Classes in a vector and from new, with a member that is inherited.
#include <cstdio>
#include <vector>

volatile int n = 1000;

struct Shape {
	virtual long area() const = 0;
	long id = 0;
};

class Square : public Shape
{
      public:
	long area() const override
	{
		return side;
	}
	long side = 3;
};

struct Cell {
	double heat;
	long visits;
	long never;
};

__attribute__((noinline)) double total(const std::vector<Cell> &cells)
{
	double sum = 0;

	for (size_t i = 0; i < cells.size(); i++)
		sum += cells[i].heat;
	return sum;
}

__attribute__((noinline)) void visit(std::vector<Cell> &cells)
{
	for (Cell &cell : cells)
		cell.visits = n;
}

int main()
{
	std::vector<Cell> cells(n); // cells
	Shape *volatile shape = new Square; // square
	double sum = 0;

	sum += total(cells);
	visit(cells);
	for (int i = 0; i < n; i++)
		sum += shape->area();
	std::printf("%g\n", sum);
}
