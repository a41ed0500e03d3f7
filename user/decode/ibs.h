/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of AMD's instruction-based sampling, as raw sample data. */
#ifndef DECODE_IBS_H
#define DECODE_IBS_H

#include "decode/perf_point.h"

/*
 * Fills in what the kernel left out of @point: the size and the branch bits,
 * and before Linux 6.1 everything. Does nothing to a sample without registers.
 */
void ibs_complete_point(const struct perf_record *record,
			struct perf_point *point);

#endif
