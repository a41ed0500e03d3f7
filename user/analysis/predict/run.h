/* SPDX-License-Identifier: GPL-2.0 */
/* What the published methods need to know of one recording. */
#ifndef PREDICT_RUN_H
#define PREDICT_RUN_H

#include "analysis/predict/scaling.h"
#include "analysis/view.h"

/* Sizes are in blocks. */
struct run {
	const char *name;
	bool is_full;
	bool is_from_model;
	bool has_windows;
	/* The ratio that was reached, or NAN; the lowest, where it fell. */
	struct yield seen;
	struct yield thinned;
	struct estimate size; /* by the default method */
	struct map uses; /* of each block, if they were counted */
};

struct run_reader *run_begin(struct run *run, const struct mst_reader *trace,
			     const struct analysis_options *options,
			     bool counts_uses);
void run_feed(struct run_reader *reader, const struct mst_record *record);
/* Fills in the run, and frees @reader. */
void run_finish(struct run_reader *reader);

#endif
