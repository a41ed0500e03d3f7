// SPDX-License-Identifier: GPL-2.0
/* Throws of several types through cleanups, handlers and the C library. */
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#define APART __attribute__((noinline))

int numbers[] = { 3, 1, 4, 1, 5, 9, 2, 6 };

struct Guard {
	const int *number;

	~Guard()
	{
		printf("left %d\n", *number);
	}
};

struct Shape {
	virtual int corners() const = 0;
};

struct Circle : Shape {
	int corners() const override
	{
		throw std::domain_error("no corners");
	}
};

APART int raise_kind(int kind, const Shape &shape)
{
	Guard guard{ &numbers[kind] };

	switch (kind) {
	case 0:
		throw numbers[5];
	case 1:
		throw std::out_of_range("too far");
	case 2:
		return shape.corners();
	case 3:
		throw 2.5;
	case 4:
		qsort(numbers, 2, sizeof(int),
		      [](const void *left, const void *) -> int {
			      throw *static_cast<const int *>(left) + 100;
		      });
		return 0;
	case 5:
		throw Circle();
	default:
		return numbers[kind];
	}
}

APART int filter(int kind, const Shape &shape)
{
	Guard guard{ &numbers[7 - kind] };

	try {
		return raise_kind(kind, shape);
	} catch (const std::out_of_range &error) {
		printf("passing on %s\n", error.what());
		throw;
	} catch (double number) {
		throw static_cast<int>(number * numbers[2]);
	}
}

int main()
{
	for (int kind = 0; kind < 7; kind++) {
		try {
			printf("got %d\n", filter(kind, Circle()));
		} catch (int number) {
			printf("caught %d\n", number);
		} catch (const std::exception &error) {
			printf("caught %s\n", error.what());
		} catch (...) {
			puts("caught something else");
		}
	}
	return 0;
}
