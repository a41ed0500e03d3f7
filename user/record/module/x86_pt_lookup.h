/* SPDX-License-Identifier: GPL-2.0 */
/* Joins a target's ptwrites to the original accesses, through its files' tables. */
#ifndef MODULE_X86_PT_LOOKUP_H
#define MODULE_X86_PT_LOOKUP_H

#include "decode/pt_pairing.h"
#include "record/module/driver.h"

struct pt_lookup;

/* What a ptwrite stands for. */
struct pt_origin {
	struct ptw_site ptwrite;
	/* The sink's sites; MST_NO_ID if there is none, or it is not wanted. */
	uint32_t load;
	uint32_t store;
};

struct pt_lookup *pt_lookup_new(const struct module_feed *feed);
void pt_lookup_free(struct pt_lookup *lookup);

/*
 * The ptwrite at @ip in process @pid, whose address space is @space, until the
 * next call. NULL if no table knows it.
 */
const struct pt_origin *pt_lookup_find(struct pt_lookup *lookup, uint32_t pid,
				       uint32_t space, uint64_t ip);

/* Like sideband_function_ranges(), for the rewritten code that runs instead. */
size_t pt_lookup_guards(struct pt_lookup *lookup, uint32_t pid,
			struct address_range **ranges);

#endif
