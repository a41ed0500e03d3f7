# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What it costs to analyse a full trace.

# report_memory CELLS PASSES: sets RESIDENT_KB and FIELDS for a stencil's trace.
report_memory() {
	COMMAND=(./stencil "$1" "$2")
	measure_recording --mode full
	# More threads have more buffers, which the base is too short to fill.
	measure "$MSCTL" report --threads 2 --json --view summary,reuse trace.mst
	FIELDS=("$(jq '.seen.loads + .seen.stores' stdout)"
		"$(jq .seen.blocks stdout)" "$RESIDENT_KB")
}

section_memory() {
	local cells=250000 base_kb

	table "report memory, which may grow with blocks but not with length" \
		trace "  accesses" blocks "peak KiB" ""
	report_memory $cells 2
	base_kb=$RESIDENT_KB
	row base "${FIELDS[@]}" ""
	report_memory $cells 16
	row longer "${FIELDS[@]}" "$(verdict "$RESIDENT_KB <= 1.1 * $base_kb")"
	report_memory $((8 * cells)) 2
	row wider "${FIELDS[@]}" ""
}

section_reuse() {
	prepare xz 150000
	measure_recording --mode full
	echo
	MSCTL=$MSCTL PEERS=$PEERS BENCH_TRACE=$PWD/trace.mst "$BENCH/reuse.sh"
}
