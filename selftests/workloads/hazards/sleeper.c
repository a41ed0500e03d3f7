// SPDX-License-Identifier: GPL-2.0
/*
 * While another thread sleeps in recv, does something that the sampler's memory
 * would be in the way of:
 *
 * limit    lowers its limit on address space to far less than that memory
 * overlay  maps over it
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"

static int ends[2];

static void *sleep_in_recv(void *unused)
{
	char byte;

	require(recv(ends[0], &byte, 1, 0) == 1);
	return unused;
}

static void lower_limit(void)
{
	const struct rlimit limit = { 256 << 20, 256 << 20 };
	void *volatile block;

	require(!setrlimit(RLIMIT_AS, &limit));
	block = malloc(10 << 20);
	require(block);
	free(block);
}

static void overlay(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char *start = NULL, *end = NULL, line[512];

	require(maps);
	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "/memfd:memsamp "))
			require(sscanf(line, "%p-%p", &start, &end) == 2);
	fclose(maps);
	require(!start ||
		mmap(start, end - start, PROT_NONE,
		     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == start);
}

uint64_t workload_round(bool first)
{
	uint64_t sum = churn(3000000);
	pthread_t thread;

	if (!first)
		return sum;
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	require(!pthread_create(&thread, NULL, sleep_in_recv, NULL));
	usleep(50000);
	if (has_option("limit"))
		lower_limit();
	else
		overlay();
	require(write(ends[1], "", 1) == 1 && !pthread_join(thread, NULL));
	return sum;
}
