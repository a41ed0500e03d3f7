/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The data of MEMSAMP_SOURCE_PEBS: a memsamp_pebs_batch, and then as many
 * points as the record counts, oldest first. They share its weight evenly.
 * MEMSAMP_END_SYSCALL: the thread went on to run a virtual machine, unsampled.
 */
#ifndef _UAPI_LINUX_MEMSAMP_PEBS_H
#define _UAPI_LINUX_MEMSAMP_PEBS_H

#include <linux/types.h>

/* Each also stands for later cores that count and sample in the same way. */
enum memsamp_intel_core {
	MEMSAMP_INTEL_HASWELL,
	MEMSAMP_INTEL_BROADWELL,
	MEMSAMP_INTEL_SKYLAKE,
	MEMSAMP_INTEL_ICE_LAKE,
	MEMSAMP_INTEL_GOLDEN_COVE,
	MEMSAMP_INTEL_REDWOOD_COVE,
	MEMSAMP_INTEL_GOLDMONT_PLUS,
	MEMSAMP_INTEL_GRACEMONT,
	MEMSAMP_INTEL_CRESTMONT,
};

struct memsamp_pebs_batch {
	/* The thread's user-mode accesses on this CPU, since its last record. */
	__u64 loads;
	__u64 stores;
	/* Those of earlier threads, which left while the ring was full. */
	__u64 other_loads;
	__u64 other_stores;
	__u32 period; /* mean events for each point: the ratio that is reached */
	__u8 core; /* enum memsamp_intel_core */
	__u8 reserved[3];
};

/* In memsamp_pebs_point.flags */
#define MEMSAMP_PEBS_STORE 0x1
#define MEMSAMP_PEBS_TIMED 0x2 /* the latency and the source are valid */
#define MEMSAMP_PEBS_EITHER 0x4 /* the hardware did not say if it was a store */

struct memsamp_pebs_point {
	__u64 ip; /* of the instruction itself */
	__u64 address;
	__u32 latency; /* cycles */
	__u16 source; /* the data source, as that core encodes it */
	__u16 flags;
};

#endif
