// SPDX-License-Identifier: GPL-2.0
/*
 * A small server's life: threads, heap blocks, mappings, libraries and
 * children all come and go, while its own memory stays level.
 *
 * Usage: service [idle], where "idle" sleeps for most of the time.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"

#define NR_BLOCKS 512
#define PAGE 4096
#define IDLE_US 100000
#define ROUNDS_PER_CHILD 16

static unsigned char *blocks[NR_BLOCKS];
static unsigned int round_number;

static uint64_t replace_blocks(void)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < NR_BLOCKS; i++) {
		size_t size = 16 + (i * 37 + round_number * 101) % 2000;

		free(blocks[i]);
		blocks[i] = malloc(size);
		require(blocks[i]);
		memset(blocks[i], (int)i, size);
		sum += blocks[i][size / 2];
	}
	return sum;
}

static uint64_t use_mapping(void)
{
	size_t size = (size_t)(1 + round_number % 61) * PAGE;
	char *map = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t last;

	require(map != MAP_FAILED);
	memset(map, 7, size);
	last = map[size - 1];
	require(!munmap(map, size));
	return last;
}

static uint64_t use_library(void)
{
	void *library = dlopen("libm.so.6", RTLD_NOW);
	double (*root)(double);
	uint64_t result;

	require(library);
	root = dlsym(library, "cbrt");
	require(root);
	result = (uint64_t)(root(27.0) + 0.5);
	require(!dlclose(library));
	return result;
}

static void use_child(bool execs)
{
	pid_t child = fork();

	require(child >= 0);
	if (!child) {
		churn(100000);
		if (execs)
			execl("/bin/true", "true", NULL);
		_exit(execs);
	}
	reap(child);
}

static void *serve(void *result)
{
	*(uint64_t *)result = replace_blocks() + use_mapping() + churn(200000);
	return NULL;
}

uint64_t workload_round(bool first)
{
	pthread_t thread;
	uint64_t result;

	(void)first;
	require(!pthread_create(&thread, NULL, serve, &result));
	require(!pthread_join(thread, NULL));
	result += churn(200000);
	if (round_number % ROUNDS_PER_CHILD == 0) {
		require(use_library() == 3);
		use_child(round_number / ROUNDS_PER_CHILD % 4 == 0);
	}
	round_number++;
	if (has_option("idle"))
		usleep(IDLE_US);
	return result;
}
