/* SPDX-License-Identifier: GPL-2.0 */
/* Where processors differ in the code that is best for calls and returns. */
#ifndef BURST_TUNING_H
#define BURST_TUNING_H

#include <stdbool.h>

struct tuning {
	bool has_fast_loop; /* the instruction: only AMD's is */
	bool has_rorx;
};

/* This processor's, unless MEMSAMP_TUNE names another's for a test. */
const struct tuning *tuning(void);

#endif
