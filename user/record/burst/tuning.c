// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "record/burst/tuning.h"

static struct tuning chosen;

static void choose(void)
{
	const char *name = getenv("MEMSAMP_TUNE") ?: "";

	if (!strcmp(name, "generic"))
		return;
	chosen.has_fast_loop = !strcmp(name, "amd") || __builtin_cpu_is("amd");
	chosen.has_rorx = __builtin_cpu_supports("bmi2");
}

const struct tuning *tuning(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, choose);
	return &chosen;
}
