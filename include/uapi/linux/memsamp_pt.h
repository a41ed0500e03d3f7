/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The data of a MEMSAMP_SOURCE_PT record. */
#ifndef _UAPI_LINUX_MEMSAMP_PT_H
#define _UAPI_LINUX_MEMSAMP_PT_H

#include <linux/types.h>

/* What one access takes in the AUX area, roughly: a PTW and a FUP take 13. */
#define MEMSAMP_PT_ACCESS_SIZE 16

enum memsamp_pt_flag {
	/* The thread did not run between the CPU's last record and this. */
	MEMSAMP_PT_FOLLOWS = 1 << 0,
	/* It opened as the thread was given the CPU. */
	MEMSAMP_PT_SWITCHED_IN = 1 << 1,
	/* No window: it only carries the weight that was left on its CPU. */
	MEMSAMP_PT_REMAINDER = 1 << 2,
};

/*
 * A window: a stream of Intel PT packets that starts with a PSB. If its record
 * ends with MEMSAMP_END_LOST, packets are missing from its end.
 *
 * The record's weight is the time, or the number of user-mode loads, of all
 * targets on the CPU since its last record. That includes code with no ptwrite.
 */
struct memsamp_pt_window {
	__u64 aux_position;
	__u32 aux_size;
	__u32 flags; /* enum memsamp_pt_flag */
	__u64 traced; /* the part of the weight during which tracing was on */
	__u64 stores; /* counted beside a weight in loads */
	__u64 turn; /* how often the thread had left a CPU when it opened */
};

#endif
