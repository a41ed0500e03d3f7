// SPDX-License-Identifier: GPL-2.0
/* Functions that each fill their own array, as often as the argument says. */
#include <setjmp.h>
#include <stdlib.h>

#include "fill.h"

#define separate __attribute__((noinline))

array outside, in_chosen, in_other, in_callee, in_inlined, in_parallel;

static jmp_buf escape;

static separate void callee(array target)
{
	fill(target);
}

static separate void chosen(void)
{
	callee(in_callee);
	fill(in_chosen);
}

static separate void other(void)
{
	fill(in_other);
}

static inline __attribute__((always_inline)) void inlined(void)
{
	fill(in_inlined);
}

static separate void host(void)
{
	fill(outside);
	inlined();
	fill(outside);
}

static separate void parallel(void)
{
#pragma omp parallel for num_threads(3)
	fill(in_parallel);
}

static separate void escaping(void)
{
	callee(in_callee);
	longjmp(escape, 1);
}

static separate void catching(void)
{
	if (!setjmp(escape))
		escaping();
	callee(outside);
}

int main(int argc, char **argv)
{
	for (int n = argc > 1 ? atoi(argv[1]) : 1; n > 0; n--) {
		chosen();
		callee(outside);
		other();
		inlined();
		host();
		catching();
	}
	parallel();
	return 0;
}
