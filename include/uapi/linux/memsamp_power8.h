/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The data of MEMSAMP_SOURCE_POWER8: a memsamp_power8_counts and, if the record
 * counts one, a point.
 */
#ifndef _UAPI_LINUX_MEMSAMP_POWER8_H
#define _UAPI_LINUX_MEMSAMP_POWER8_H

#include <linux/types.h>

/* User-mode accesses of all targets on this CPU, since its last record. */
struct memsamp_power8_counts {
	__u64 loads;
	__u64 stores; /* 0 while misses are sampled */
};

/* A load or a store in user mode, whose two addresses were marked valid. */
struct memsamp_power8_point {
	__u64 siar; /* the instruction */
	__u64 sdar; /* the data */
	__u64 sier;
	__u64 mmcra; /* holds the latency, for MEMSAMP_EVENT_LATENCY */
};

#define MEMSAMP_SIER_TYPE(sier) ((sier) >> 15 & 7)
#define MEMSAMP_SIER_LOAD 1
#define MEMSAMP_SIER_STORE 2

#endif
