/* SPDX-License-Identifier: GPL-2.0 */
/* What a perf sample says about a memory access: Intel, AMD and POWER. */
#ifndef DECODE_PERF_POINT_H
#define DECODE_PERF_POINT_H

#include <memsamp/model.h>

#include "decode/perf_record.h"

enum perf_op {
	PERF_OP_NONE, /* not a data access, or one without an address */
	PERF_OP_LOAD,
	PERF_OP_STORE,
	PERF_OP_EITHER, /* an address and no more, as from a page fault */
};

/* 0 stands for unknown. */
struct perf_point {
	enum perf_op op;
	uint64_t addr;
	uint32_t size;
	uint32_t latency; /* cycles */
	enum mst_level level;
	uint32_t outcome; /* enum mst_outcome */
};

/*
 * @ibs says that the sample is from AMD's ibs_op PMU, whose raw registers, if
 * it has them, add the size and the branch bits. Returns false, with
 * PERF_OP_NONE, unless the sample is a data access with an address.
 */
bool perf_point_decode(const struct perf_record *record, bool ibs,
		       struct perf_point *point);

#endif
