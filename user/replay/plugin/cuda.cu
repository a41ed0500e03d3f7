// SPDX-License-Identifier: GPL-2.0
/*
 * The five kernels on a GPU, a thread for each element. Launches are plain
 * calls, so that a test can also compile this file against a model of CUDA.
 */
#include <algorithm>
#include <cuda_runtime.h>
#include <stdio.h>

#include "replay/plugins.h"

#define BLOCK_THREADS_MAX 1024
#define GRID_MAX 65535

template <typename Word, int words>
struct alignas(sizeof(Word) * words < 16 ? sizeof(Word) * words : 16) element {
	Word word[words];
};

template <typename Word> __device__ static void exchange(Word *to, Word value)
{
	atomicExch(to, value);
}

/* The hardware has none for these, and upload() refuses them. */
__device__ static void exchange(uint8_t *, uint8_t)
{
}

__device__ static void exchange(uint16_t *, uint16_t)
{
}

__device__ static uint64_t look_up(const void *list, uint64_t n, bool is_wide)
{
	return is_wide ? ((const uint64_t *)list)[n] :
			 ((const uint32_t *)list)[n];
}

__device__ static char *locate(const struct loop &loop,
			       const struct loop_side &side, uint64_t i,
			       uint64_t j)
{
	if (side.index) {
		j = look_up(side.index, j, loop.is_wide);
		if (side.table)
			j = look_up(side.table, j, loop.is_wide);
		if (loop.order)
			i = loop.order[i];
	} else if (i >= loop.wrap) {
		i %= loop.wrap;
	}
	return side.base + side.step * (int64_t)i + j * loop.element_size;
}

/*
 * All of a gather's threads would queue to write the same few dense rows, so
 * repetitions before @first_kept, whose values are overwritten, only load. The
 * compiler cannot know that the source holds no zeros, and keeps those loads.
 */
template <typename Word, int words>
__global__ static void __launch_bounds__(BLOCK_THREADS_MAX)
	copy_elements(struct loop loop, uint64_t first_kept)
{
	typedef element<Word, words> value_type;

	for (uint64_t i = blockIdx.y * blockDim.y + threadIdx.y; i < loop.count;
	     i += gridDim.y * blockDim.y)
		for (uint64_t j = blockIdx.x * blockDim.x + threadIdx.x;
		     j < loop.length; j += gridDim.x * blockDim.x) {
			value_type value = *(const value_type *)locate(
				loop, loop.from, i, j);
			Word any = 0;

			for (int n = 0; n < words; n++)
				any |= value.word[n];
			if (i < first_kept && any)
				continue;
			value_type *to =
				(value_type *)locate(loop, loop.to, i, j);

			if (words == 1 && loop.is_atomic)
				exchange(to->word, value.word[0]);
			else
				*to = value;
		}
}

typedef void (*kernel_function)(struct loop, uint64_t);

static kernel_function kernel_for(unsigned int element_size)
{
	typedef unsigned long long word;
	static const kernel_function by_size[] = {
		copy_elements<uint8_t, 1>,  copy_elements<uint16_t, 1>,
		copy_elements<uint32_t, 1>, copy_elements<word, 1>,
		copy_elements<word, 2>,	    copy_elements<word, 4>,
		copy_elements<word, 8>,
	};

	return by_size[__builtin_ctz(element_size)];
}

static struct gpu_job job;
static void *copies[GPU_ARRAYS];
static cudaEvent_t started, ended;

#define TRY(call)                                                              \
	do {                                                                   \
		cudaError_t error = (call);                                    \
		if (error != cudaSuccess)                                      \
			return cudaGetErrorString(error);                      \
	} while (0)

static const char *open_device(int number, struct gpu_device *device)
{
	cudaDeviceProp properties;
	size_t free_bytes, all_bytes;
	int count;

	TRY(cudaGetDeviceCount(&count));
	if (!count)
		return "there is no device";
	TRY(cudaSetDevice(number % count));
	TRY(cudaGetDeviceProperties(&properties, number % count));
	TRY(cudaMemGetInfo(&free_bytes, &all_bytes));
	TRY(cudaEventCreate(&started));
	TRY(cudaEventCreate(&ended));
	snprintf(device->name, sizeof(device->name), "%s", properties.name);
	device->free_bytes = free_bytes;
	return NULL;
}

static char *on_device(const void *host)
{
	for (int n = 0; n < GPU_ARRAYS; n++) {
		uintptr_t offset =
			(uintptr_t)host - (uintptr_t)job.arrays[n].host;

		if (offset < job.arrays[n].size)
			return (char *)copies[n] + offset;
	}
	return NULL;
}

static void move_to_device(struct loop_side *side)
{
	side->base = on_device(side->base);
	side->index = on_device(side->index);
	side->table = on_device(side->table);
}

static const char *upload(const struct gpu_job *request)
{
	job = *request;
	if (job.loop.is_atomic && job.loop.element_size < sizeof(uint32_t))
		return "atomic writes need an element-size of 4 or 8";
	for (int n = 0; n < GPU_ARRAYS; n++) {
		if (!job.arrays[n].size)
			continue;
		TRY(cudaMalloc(&copies[n], job.arrays[n].size));
		TRY(cudaMemcpy(copies[n], job.arrays[n].host,
			       job.arrays[n].size, cudaMemcpyHostToDevice));
	}
	move_to_device(&job.loop.from);
	move_to_device(&job.loop.to);
	job.loop.order = (const uint64_t *)on_device(job.loop.order);
	return NULL;
}

static uint64_t first_kept_repetition(const struct loop &loop)
{
	uint64_t dense_rows = loop.to.step ? loop.wrap : 1;

	return loop.to.index ? 0 :
			       loop.count - std::min(loop.count, dense_rows);
}

static unsigned int blocks_for(uint64_t items, uint64_t per_block)
{
	return std::min<uint64_t>((items + per_block - 1) / per_block,
				  GRID_MAX);
}

static const char *run(double *seconds)
{
	uint64_t threads = std::min<uint64_t>(
		job.block_threads ? job.block_threads : BLOCK_THREADS_MAX,
		BLOCK_THREADS_MAX);
	uint64_t columns = std::min(threads, job.loop.length);
	uint64_t rows = std::min(threads / columns, job.loop.count);
	uint64_t first_kept = first_kept_repetition(job.loop);
	dim3 grid(blocks_for(job.loop.length, columns),
		  blocks_for(job.loop.count, rows));
	void *arguments[] = { &job.loop, &first_kept };
	float milliseconds;

	TRY(cudaEventRecord(started));
	TRY(cudaLaunchKernel((const void *)kernel_for(job.loop.element_size),
			     grid, dim3(columns, rows), arguments,
			     job.shared_memory, 0));
	TRY(cudaEventRecord(ended));
	TRY(cudaEventSynchronize(ended));
	TRY(cudaEventElapsedTime(&milliseconds, started, ended));
	*seconds = milliseconds / 1e3;
	return NULL;
}

static const char *download(void)
{
	TRY(cudaMemcpy(job.arrays[0].host, copies[0], job.arrays[0].size,
		       cudaMemcpyDeviceToHost));
	return NULL;
}

static void release(void)
{
	for (void *&copy : copies) {
		cudaFree(copy);
		copy = NULL;
	}
}

extern "C" const struct cuda_plugin PLUGIN_TABLE = { open_device, upload, run,
						     download, release };
