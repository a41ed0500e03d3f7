// SPDX-License-Identifier: GPL-2.0
#include <omp.h>
#include <sys/param.h>

#include "replay/plugins.h"

static int max_threads(void)
{
	return MIN(omp_get_max_threads(), omp_get_thread_limit());
}

static bool binds_threads(void)
{
	return omp_get_proc_bind() != omp_proc_bind_false;
}

static int run(int threads, void (*function)(void *data, int thread),
	       void *data)
{
	int started = 0;

	omp_set_dynamic(0);
#pragma omp parallel num_threads(threads)
	{
		if (!omp_get_thread_num())
			started = omp_get_num_threads();
		function(data, omp_get_thread_num());
	}
	return started;
}

static void barrier(void)
{
#pragma omp barrier
}

const struct openmp_plugin PLUGIN_TABLE = { max_threads, binds_threads, run,
					    barrier };
