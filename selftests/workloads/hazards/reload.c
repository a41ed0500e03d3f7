// SPDX-License-Identifier: GPL-2.0
/* Loads two libraries in turn, so that other code comes to one address. */
#include <dlfcn.h>

#include "harness.h"

static uint64_t run_library(const char *path, void **address)
{
	void *library = dlopen(path, RTLD_NOW);
	uint64_t result;

	require(library);
	*address = dlsym(library, "library_work");
	require(*address);
	result = ((uint64_t(*)(void)) * address)();
	require(!dlclose(library));
	return result;
}

uint64_t workload_round(bool first)
{
	void *one, *other;
	uint64_t a = run_library("./libone.so", &one);
	uint64_t b = run_library("./libother.so", &other);

	(void)first;
	require(one == other);
	require(a != b);
	return a - b;
}
