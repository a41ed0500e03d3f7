// SPDX-License-Identifier: GPL-2.0
#include "source.h"

const struct memsamp_source *const memsamp_sources[] = {
#ifdef CONFIG_X86_64
	&memsamp_pt_source,
	&memsamp_pebs_source,
	&memsamp_step_source,
#endif
#ifdef CONFIG_PPC_BOOK3S_64
	&memsamp_power8_source,
#endif
	NULL,
};
