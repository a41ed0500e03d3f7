/* SPDX-License-Identifier: GPL-2.0 */
/* The machines that the model can be. None of this comes from the drivers. */
#ifndef MODEL_X86_PROFILE_H
#define MODEL_X86_PROFILE_H

#include <linux/memsamp_model.h>

#define MODEL_PHYSICAL_BITS 46
#define MODEL_COUNTER_BITS 48

struct model_core {
	u8 hybrid_type;
	u8 version; /* of the counters' architecture */
	u8 nr_counters;
	u8 format; /* of PEBS records */
	bool is_adaptive;
	bool lacks_full_width;
	bool splits_latency; /* into the instruction's and the cache's */
	bool needs_auxiliary; /* event 0x8203, for a right data source */
	u8 least_period;

	/* Events, or 0; and a bit for each counter that has them. */
	u16 latency_event;
	u16 l1_miss_event;
	u16 llc_miss_event;
	u8 latency_counters;
	u8 memory_counters;

	u8 sources[MEMSAMP_PLANT_LEVELS];
};

struct model_profile {
	const char *name;
	u8 model; /* of family 6 */
	const struct model_core *core;
	const struct model_core *odd_core; /* of a hybrid's odd CPUs */
	bool has_pt;
	bool has_ptwrite;
	bool has_pti;
	bool has_smt;
	bool has_hypervisor;
	bool is_amd;
	bool has_tsx_erratum;
	bool pebs_is_off; /* by the firmware */
	bool pmu_is_off; /* likewise */
};

extern const struct model_profile model_profiles[]; /* the default is first */
extern const struct model_profile *model_profile;

/* NULL if there is none. */
const struct model_profile *model_find_profile(const char *name);
/* The calling CPU's. */
const struct model_core *model_core(void);

#endif
