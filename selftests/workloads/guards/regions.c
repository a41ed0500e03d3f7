// SPDX-License-Identifier: GPL-2.0
/* Fills "inside" four times between marks, once by OpenMP's workers. */
#include <memsamp/roi.h>

#include "fill.h"

array outside, inside;

static void fill_in_parallel(array target)
{
#pragma omp parallel for num_threads(3)
	fill(target);
}

int main(void)
{
	fill_in_parallel(outside);
	for (int pass = 0; pass < 3; pass++) {
		memsamp_roi_begin();
		fill(inside);
		memsamp_roi_end();
		fill(outside);
	}
	MEMSAMP_ROI_BEGIN;
	fill_in_parallel(inside);
	MEMSAMP_ROI_END;
	fill_in_parallel(outside);
	return 0;
}
