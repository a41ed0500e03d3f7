/* SPDX-License-Identifier: GPL-2.0 */
/* Feeds views the records of one recording. */
#ifndef ANALYSIS_PASS_H
#define ANALYSIS_PASS_H

#include "analysis/stages.h"
#include "analysis/view.h"

/* What decides about each record, in order, before the stages get it. */
struct pass {
	struct context context;
	struct sieve *sieve;
	struct stages *stages;
	bool had_accesses;
};

/* @trace and @options must last as long as the pass. */
struct pass *pass_begin(const struct mst_reader *trace,
			const struct analysis_options *options, view_set views);
void pass_feed(struct pass *pass, const struct mst_record *record);
/* Waits for the stages, and completes the census. */
void pass_settle(struct pass *pass);
/* Once the views have finished. */
void pass_free(struct pass *pass);

/* In place of those two, for summed views: adds one rank, run on @machine. */
void pass_digest(struct pass *pass, const struct machine *machine,
		 struct digest *digest);

#endif
