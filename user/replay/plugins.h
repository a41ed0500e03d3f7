/* SPDX-License-Identifier: GPL-2.0 */
/*
 * OpenMP, MPI and CUDA are each behind a table in a file of their own, loaded
 * on demand: their runtimes may be absent, and act as soon as they are loaded.
 */
#ifndef REPLAY_PLUGINS_H
#define REPLAY_PLUGINS_H

#include "replay/failure.h"
#include "replay/loop.h"

/* Change the number with any structure that a plugin sees. */
#define PLUGIN_TABLE memsamp_replay_plugin_1

struct openmp_plugin {
	int (*max_threads)(void);
	bool (*binds_threads)(void);
	/* Returns how many threads there were. */
	int (*run)(int threads, void (*function)(void *data, int thread),
		   void *data);
	void (*barrier)(void);
};

struct mpi_plugin {
	void (*start)(int *rank, int *ranks);
	void (*barrier)(void);
	/* Puts the @size bytes of each rank's @own into everyone's @all. */
	void (*exchange)(const void *own, void *all, size_t size);
	void (*finish)(void);
};

struct gpu_device {
	char name[256];
	uint64_t free_bytes;
};

struct gpu_array {
	char *host;
	size_t size;
};

/* The data, indices and table of each side, and the order. */
#define GPU_ARRAYS 7

struct gpu_job {
	struct loop loop; /* points into the arrays on the host */
	struct gpu_array arrays[GPU_ARRAYS]; /* the target first */
	uint64_t block_threads;
	uint64_t shared_memory;
};

/* Each returns NULL, or what went wrong. */
struct cuda_plugin {
	/* Takes device @number, modulo how many there are. */
	const char *(*open)(int number, struct gpu_device *device);
	const char *(*upload)(const struct gpu_job *job);
	const char *(*run)(double *seconds);
	/* Brings the target back. */
	const char *(*download)(void);
	/* Frees what upload() took, even if that failed. */
	void (*release)(void);
};

/* Returns the table of "openmp", "mpi" or "cuda", or NULL. */
const void *plugin_load(const char *name, const char *remedy,
			struct failure *failure);

#endif
