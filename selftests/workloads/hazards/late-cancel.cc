// SPDX-License-Identifier: GPL-2.0
/* Cancels a thread that fell asleep while it was recorded, after that has ended. */
#include <fstream>
#include <pthread.h>
#include <string>
#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"

static bool destroyed;

struct Witness {
	~Witness()
	{
		destroyed = true;
	}
};

static void *sleep_in_recv(void *)
{
	Witness witness;
	int ends[2];
	char byte;

	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	recv(ends[0], &byte, 1, 0);
	return nullptr;
}

static bool is_traced()
{
	std::ifstream status("/proc/self/status");
	std::string word;

	while (status >> word && word != "TracerPid:")
		;
	return status >> word && word != "0";
}

uint64_t workload_round(bool first)
{
	pthread_t thread;

	if (first) {
		require(!pthread_create(&thread, nullptr, sleep_in_recv,
					nullptr));
		while (is_traced())
			usleep(10000);
		usleep(100000);
		require(!pthread_cancel(thread) &&
			!pthread_join(thread, nullptr));
		require(destroyed);
	}
	return churn(100000);
}
