# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the views that follow paths add to a report.

# least_cpu VIEWS: of three reports on the last recording.
least_cpu() {
	for _ in 1 2 3; do
		measure "$MSCTL" report --view "$1" trace.mst
		echo "$CPU"
	done | sort -g | head -n 1
}

section_code() {
	local program view accesses base reuse cells

	table "ns an access that a view adds to \"functions\", and all of \"reuse\"" \
		program "  accesses" instructions paths pairs reuse
	for program in "${PROGRAMS[@]}"; do
		prepare "$program" "$(calculate %d "20 * ${SMALL[$program]}")"
		measure_recording --mode full
		accesses=$(report '.seen.loads + .seen.stores')
		base=$(least_cpu functions)
		reuse=$(least_cpu reuse)
		cells=()
		for view in instructions paths pairs; do
			cells+=("$(calculate %.1f "($(least_cpu $view) - $base) * 1e9 / $accesses")")
		done
		row "$program" "$accesses" "${cells[@]}" \
			"$(calculate %.1f "$reuse * 1e9 / $accesses")"
	done
}
