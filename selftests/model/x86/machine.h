/* SPDX-License-Identifier: GPL-2.0 */
/* The model of an Intel machine: what its parts ask of each other. */
#ifndef MODEL_X86_MACHINE_H
#define MODEL_X86_MACHINE_H

#include "model/frame.h"
#include "profile.h"
#include "sources/x86/hw.h"

/* A part of each CPU, with MSRs of its own. It runs with interrupts off. */
struct model_unit {
	const struct model_sheet *sheet;
	unsigned int cpu_rule; /* broken by using an MSR while preemptible */

	bool (*has_msr)(u32 msr);
	/*
	 * False is a #GP. The unit objects too, unless a driver cannot foresee
	 * the fault. They may run in an NMI, but never nested.
	 */
	bool (*read)(u32 msr, u64 *value);
	bool (*write)(u32 msr, u64 value);
	/* @cold: power was lost. Otherwise as an earlier user has left it. */
	void (*reset)(bool cold);
	/* Objects unless it is stopped, and as reset() left it. */
	void (*check_released)(void);
};

extern const struct model_unit model_pmu_unit;
extern const struct model_sheet model_pebs_sheet;

extern const struct model_unit model_pt_unit;
extern const struct model_sheet model_pt_sheet;
struct hw_cpuid model_pt_cpuid(u32 subleaf); /* leaf 0x14 */
void model_pt_publish(void);
/* The current task runs a ptwrite of @size bytes. False is a #UD. */
bool model_pt_ptwrite(unsigned long ip, u64 payload, unsigned int size);

/* The counters see @access, and time passes. Interrupts are off. */
void model_feed(const struct model_access *access);
int model_feeder_init(void);
void model_feeder_exit(void);

/* These may sleep. */

/* Resets every CPU as that kind of machine. For a check, until its end. */
void model_become(const char *profile);
/* Back to the machine that model_cpu names: the reset of a sheet. */
void model_machine_reset(void);
/* Also runs at the counters' release, reboot and unloading, and from debugfs. */
void model_check_released(void);
/* As in a suspend: that check, and then every register is cleared. */
void model_lose_power(void);

#endif
