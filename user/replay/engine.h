/* SPDX-License-Identifier: GPL-2.0 */
/* What runs a job: the CPU's threads, or a GPU. */
#ifndef REPLAY_ENGINE_H
#define REPLAY_ENGINE_H

#include "replay/job.h"
#include "replay/team.h"

#define WARM_UP_RUNS 10

struct engine {
	const struct engine_operations *operations;
	const char *loop_name; /* of what prepare() chose */

	struct team team;
	const struct variant *variant;

	const struct cuda_plugin *cuda;
	struct gpu_device device;
	uint64_t block_threads;
	uint64_t shared_memory;
};

struct engine_operations {
	/* Fills the arrays of an open job, and makes the untimed runs. */
	bool (*prepare)(struct engine *engine, const struct job *job,
			struct failure *failure);
	bool (*run)(struct engine *engine, const struct job *job,
		    double *seconds, struct failure *failure);
	/* Checks what the runs left, and undoes prepare(). */
	bool (*finish)(struct engine *engine, const struct job *job,
		       struct failure *failure);
};

extern const struct engine_operations cpu_operations;

/* Takes the host's GPUs in turn, by @number. */
bool engine_use_gpu(struct engine *engine, int number, struct failure *failure);

#endif
