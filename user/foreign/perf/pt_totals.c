// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "decode/pt_pairing.h"
#include "foreign/perf/pt_totals.h"

static uint64_t nr_packets(const struct pt_totals *totals)
{
	return totals->counts.packets - totals->repeated;
}

void pt_totals_report(struct foreign *in, const struct pt_totals *totals,
		      bool is_whole, uint64_t time)
{
	const struct ptw_counts *counts = &totals->counts;
	uint64_t gaps = counts->overflows + counts->damaged + totals->holes;
	struct mst_event loss = { .type = MST_EVENT_LOSS, .time_ns = time };

	in->info.capabilities |= MST_CAN_ORDER;
	in->info.mode = totals->raw ? "PTWRITE payloads" : "PTWRITE";
	if (is_whole)
		in->info.guard = "instrumented accesses";
	/* A snapshot is cut at both ends by design. */
	loss.loss.records = gaps + totals->unknown;
	if (is_whole)
		loss.loss.records += totals->halves + counts->cut;
	if (loss.loss.records)
		foreign_add_event(in, &loss);
	foreign_warn(in,
		     "%" PRIu64 " PTWRITE packets gave %" PRIu64
		     " accesses; left out: %" PRIu64
		     " halves of pairs, %" PRIu64
		     " packets in no table, %" PRIu64
		     " bytes before a sync point; gaps: %" PRIu64
		     " overflows, %" PRIu64 " damaged places, %" PRIu64
		     " full buffers",
		     nr_packets(totals), totals->accesses, totals->halves,
		     totals->unknown, counts->skipped_bytes, counts->overflows,
		     counts->damaged, totals->holes);
	if (totals->long_strings)
		foreign_warn(in, PTW_LONG_STRINGS, totals->long_strings);
	if (totals->raw)
		foreign_warn(
			in,
			"no table explains the packets, so each payload is taken as a load's address, which is wrong for a program rewritten by MemGaze or msctl; put its .binanlys file beside this one, or name the program with 'msctl import --binary'");
}

int pt_totals_explain(struct foreign *in, const struct pt_totals *totals,
		      const char *samples)
{
	if (nr_packets(totals))
		return foreign_fail(
			in,
			"none of its %" PRIu64
			" PTWRITE packets fits the table of instrumented instructions; use the table of the recorded build, and record with fup_on_ptw=1",
			nr_packets(totals));
	return foreign_fail(
		in,
		"no memory samples: it holds %s, and %" PRIu64
		" bytes of Intel PT with %" PRIu64
		" branch packets but no PTWRITE; run 'msctl instrument' on the program and record with 'perf record -e intel_pt/ptw=1,fup_on_ptw=1,branch=0/u', or use 'msctl record'",
		samples, totals->bytes, totals->counts.branches);
}
