/* SPDX-License-Identifier: GPL-2.0 */
/* The info, modules, sites and code blocks that a trace has defined so far. */
#ifndef TRACE_CATALOGUE_H
#define TRACE_CATALOGUE_H

#include "trace/format.h"
#include "trace/threads.h"

/* All zero is empty. */
struct catalogue {
	struct mst_snapshot known;
	struct pool memory;
};

/* These return 0, -ENOMEM, or -EBADMSG past IDS_MAX. */
int catalogue_add_module(struct catalogue *catalogue,
			 const struct mst_module *module);
int catalogue_add_site(struct catalogue *catalogue,
		       const struct mst_site *site);
int catalogue_add_code_block(struct catalogue *catalogue,
			     const struct mst_code_block *block);
/*
 * Takes a chunk of definitions, which ends at @position in its file. Damage may
 * also be -EINVAL, and -EFBIG is more than such a file may define.
 */
int catalogue_read(struct catalogue *catalogue,
		   struct cursor sections[NR_SECTIONS], uint64_t position);
void catalogue_free(struct catalogue *catalogue);

#endif
