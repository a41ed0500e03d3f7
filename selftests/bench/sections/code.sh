# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the views that follow paths cost.

# least_cpu VIEWS: of two reports on the last recording.
least_cpu() {
	for _ in 1 2; do
		measure "$MSCTL" report --view "$1" trace.mst
		echo "$CPU"
	done | sort -g | head -n 1
}

section_code() {
	local program view accesses cells

	table "ns an access for a report on a full trace, reading included" \
		program "  accesses" instructions paths pairs "all three" reuse
	for program in "${PROGRAMS[@]}"; do
		prepare "$program" "$(calculate %d "20 * ${SMALL[$program]}")"
		measure_recording --mode full
		accesses=$(report '.seen.loads + .seen.stores')
		cells=()
		for view in instructions paths pairs instructions,paths,pairs reuse; do
			cells+=("$(calculate %.1f "$(least_cpu $view) * 1e9 / $accesses")")
		done
		row "$program" "$accesses" "${cells[@]}"
	done
}
