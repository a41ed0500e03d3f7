/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's caches and TLBs, for a report that runs elsewhere. */
#ifndef SURVEY_MACHINE_H
#define SURVEY_MACHINE_H

#include <memsamp/model.h>

#define MACHINE_FACTS_MAX 16

struct machine {
	struct mst_table table; /* "machine": a name and a value in each row */
	struct mst_cell cells[2 * MACHINE_FACTS_MAX];
};

/* @attached: the target ran before the recording began. */
void machine_describe(struct machine *machine, bool attached);

#endif
