// SPDX-License-Identifier: GPL-2.0
/*
 * churn ROUNDS THREADS [USES]
 *
 * Two sites take turns at one address, and now and then a new throws. With 0
 * rounds it goes on until the file "stop" exists.
 */
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>
#include <unistd.h>
#include <vector>

#include "use.h"

#define SMALL 1000

MAKE(odd, new char[SMALL])
MAKE(even, malloc(SMALL))
USE(vector)
USE(stack)

static APART std::vector<short> make_vector()
{
	return std::vector<short>(SMALL);
}

static APART void must_throw(size_t bytes)
{
	try {
		KEEP(new char[bytes]);
	} catch (const std::bad_alloc &) {
		return;
	}
	abort();
}

static APART void turn(int uses)
{
	char *odd = static_cast<char *>(make_odd());
	char local[SMALL];

	for (int i = 0; i < uses; i++)
		use_odd(odd, SMALL);
	delete[] odd;

	void *even = make_even();

	for (int i = 0; i < uses; i++)
		use_even(even, SMALL);
	free(even);

	std::vector<short> vector = make_vector();

	for (int i = 0; i < uses; i++)
		use_vector(vector.data(), SMALL);
	use_stack(local, SMALL);
}

static void work(long rounds, int uses)
{
	for (long i = 0; !rounds || i < rounds; i++) {
		turn(uses);
		if (i % 100)
			continue;
		must_throw(size_t(1) << 60);
		if (!rounds && !access("stop", F_OK))
			break;
	}
}

int main(int argc, char **argv)
{
	long rounds = atol(argv[1]);
	int uses = argc > 3 ? atoi(argv[3]) : rounds ? 20 : 5000;
	std::vector<std::thread> threads;

	puts("ready");
	fflush(stdout);
	for (int i = 1; i < atoi(argv[2]); i++)
		threads.emplace_back(work, rounds, uses);
	work(rounds, uses);
	for (auto &thread : threads)
		thread.join();
	puts("done");
}
