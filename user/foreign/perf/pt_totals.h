/* SPDX-License-Identifier: GPL-2.0 */
/* What became of the Intel PT in a perf.data file, for the trace and the user. */
#ifndef FOREIGN_PERF_PT_TOTALS_H
#define FOREIGN_PERF_PT_TOTALS_H

#include "decode/pt_decoder.h"
#include "foreign/format.h"

struct pt_totals {
	struct ptw_counts counts;
	uint64_t bytes;
	uint64_t repeated; /* packets that an earlier snapshot had */
	uint64_t holes; /* where trace did not reach the file */
	uint64_t halves;
	uint64_t unknown;
	uint64_t long_strings;
	uint64_t raw; /* payloads that no table explains, taken as addresses */
	uint64_t accesses;
};

/* For a trace with accesses. @is_whole is false for samples and snapshots. */
void pt_totals_report(struct foreign *in, const struct pt_totals *totals,
		      bool is_whole, uint64_t time);
/* For one without: returns foreign_fail(). @samples describes the file's own. */
int pt_totals_explain(struct foreign *in, const struct pt_totals *totals,
		      const char *samples);

#endif
