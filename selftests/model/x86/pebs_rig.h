/* SPDX-License-Identifier: GPL-2.0 */
/* The least of a PEBS driver, for the checks to spoil in one way each. */
#ifndef MODEL_X86_PEBS_RIG_H
#define MODEL_X86_PEBS_RIG_H

#include "pmu.h"

#define RIG_COUNTER 1
#define RIG_PERIOD 40
#define RIG_CAPACITY 8
#define RIG_IP 0x401000
#define RIG_ADDRESS 0x7f0000001000
#define RIG_LATENCY 123

struct rig {
	struct pmu_ds *ds;
	const u64 *records;
	size_t record_size;
	u64 select;
	unsigned int nr_nmis;
	bool claims; /* what its NMI handler answers */
};

extern struct rig rig;

/* Sets @profile up to sample @event in user mode, but for GLOBAL_CTRL. */
void rig_prepare(const char *profile, u16 event);
void rig_start(void);
void rig_stop(void);
void rig_reset(void);

/* These keep interrupts off for themselves. False is a #GP. */
bool rig_write(u32 msr, u64 value);
u64 rig_read(u32 msr);
/* Of RIG_ADDRESS, from L2. */
void rig_load(unsigned int times, bool in_kernel);
void rig_call(void (*function)(void));

unsigned int rig_nr_records(void);

#endif
