// SPDX-License-Identifier: GPL-2.0
/* Runs a job through the CUDA plugin. The host fills the arrays and checks them. */
#include "replay/contents.h"
#include "replay/engine.h"

static bool succeeded(const struct engine *engine, const char *error,
		      struct failure *failure)
{
	if (!error)
		return true;
	engine->cuda->release();
	return refuse(failure, "CUDA: %s; -b openmp runs on the CPU", error);
}

static struct gpu_array whole(const struct array *array)
{
	return (struct gpu_array){ array->bytes, array->size };
}

/* Wide indices are used as they stand in the pattern. */
static struct gpu_array indices(const struct job *job, const void *list,
				size_t length)
{
	size_t width = job->is_wide ? sizeof(uint64_t) : sizeof(uint32_t);

	return (struct gpu_array){ (char *)list, list ? length * width : 0 };
}

static bool run(struct engine *engine, const struct job *job, double *seconds,
		struct failure *failure)
{
	(void)job;
	return succeeded(engine, engine->cuda->run(seconds), failure);
}

static bool prepare(struct engine *engine, const struct job *job,
		    struct failure *failure)
{
	const struct loop *loop = job->loops;
	const struct gpu_job request = {
		.loop = *loop,
		.arrays = {
			whole(&job->to.data),
			whole(&job->from.data),
			whole(&job->order),
			indices(job, loop->to.index, loop->length),
			indices(job, loop->from.index, loop->length),
			indices(job, loop->to.table, job->work.to.table_length),
			indices(job, loop->from.table, job->work.from.table_length),
		},
		.block_threads = engine->block_threads,
		.shared_memory = engine->shared_memory,
	};
	double seconds;
	bool good;

	engine->loop_name = "cuda";
	contents_fill_source(job, 0);
	good = succeeded(engine, engine->cuda->upload(&request), failure);
	for (int n = 0; good && n < WARM_UP_RUNS; n++)
		good = run(engine, job, &seconds, failure);
	return good;
}

static bool finish(struct engine *engine, const struct job *job,
		   struct failure *failure)
{
	if (!succeeded(engine, engine->cuda->download(), failure))
		return false;
	engine->cuda->release();
	return contents_check(job, !job->work.to.index, failure);
}

bool engine_use_gpu(struct engine *engine, int number, struct failure *failure)
{
	static const struct engine_operations operations = { prepare, run,
							     finish };

	engine->operations = &operations;
	engine->cuda = plugin_load(
		"cuda", "build it where nvcc is found, or use -b openmp",
		failure);
	return engine->cuda &&
	       succeeded(engine, engine->cuda->open(number, &engine->device),
			 failure);
}
