/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of the few CUDA calls that the replay plugin makes, for a C++
 * compiler. A launch runs its threads one by one, last first, and is refused
 * beyond the documented limits. Device memory is apart from the host's. It
 * shows that indices, launch shapes and copies are right, and nothing of speed.
 */
#ifndef MODEL_CUDA_RUNTIME_H
#define MODEL_CUDA_RUNTIME_H

#include <stdlib.h>
#include <string.h>

#include "replay/loop.h"

#define __device__
#define __global__
#define __launch_bounds__(threads)

#define MODEL_MEMORY (64 << 20)

enum cudaError_t {
	cudaSuccess,
	cudaErrorInvalidConfiguration
};
enum cudaMemcpyKind {
	cudaMemcpyHostToDevice,
	cudaMemcpyDeviceToHost
};
typedef int cudaEvent_t;

struct cudaDeviceProp {
	char name[256];
};

struct dim3 {
	unsigned int x, y;

	dim3(unsigned int x = 1, unsigned int y = 1) : x(x), y(y)
	{
	}
};

static dim3 gridDim, blockDim, blockIdx, threadIdx;

template <typename Word> static void atomicExch(Word *to, Word value)
{
	*to = value;
}

static const char *cudaGetErrorString(cudaError_t)
{
	return "invalid configuration";
}

static cudaError_t cudaGetDeviceCount(int *count)
{
	*count = 1;
	return cudaSuccess;
}

static cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int)
{
	strcpy(properties->name, "model");
	return cudaSuccess;
}

static cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *all_bytes)
{
	*free_bytes = *all_bytes = MODEL_MEMORY;
	return cudaSuccess;
}

static cudaError_t cudaMalloc(void **memory, size_t size)
{
	*memory = malloc(size);
	return cudaSuccess;
}

static cudaError_t cudaMemcpy(void *to, const void *from, size_t size,
			      cudaMemcpyKind)
{
	memcpy(to, from, size);
	return cudaSuccess;
}

static cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t,
					cudaEvent_t)
{
	*milliseconds = 1;
	return cudaSuccess;
}

#define cudaFree free
#define cudaSetDevice(number) cudaSuccess
#define cudaEventCreate(event) cudaSuccess
#define cudaEventRecord(event) cudaSuccess
#define cudaEventSynchronize(event) cudaSuccess

static cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block,
				    void **arguments, size_t shared_memory, int)
{
	if (!grid.x || !grid.y || grid.y > 65535 || !block.x || !block.y ||
	    block.x * block.y > 1024 || shared_memory > 48 << 10)
		return cudaErrorInvalidConfiguration;
	gridDim = grid;
	blockDim = block;
	for (size_t b = (size_t)grid.x * grid.y; b--;)
		for (size_t t = block.x * block.y; t--;) {
			blockIdx = dim3(b % grid.x, b / grid.x);
			threadIdx = dim3(t % block.x, t / block.x);
			((void (*)(struct loop, uint64_t))kernel)(
				*(struct loop *)arguments[0],
				*(uint64_t *)arguments[1]);
		}
	return cudaSuccess;
}

#endif
