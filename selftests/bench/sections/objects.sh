# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What the views of objects cost on a full trace, reading included.

# view_cost VIEWS ACCESSES
view_cost() {
	measure "$MSCTL" report --view "$1" trace.mst
	calculate %.1f "1e9 * $CPU / $2"
}

section_objects() {
	local program size accesses view costs

	table "the views of objects: ns of CPU time an access" \
		program "  accesses" reuse objects flow sharing "all three"
	for program in "${PROGRAMS[@]}"; do
		size=${SMALL[$program]}
		prepare "$program" $((10 * size))
		measure_recording --mode full
		accesses=$(report '.seen.loads + .seen.stores')
		costs=()
		for view in reuse objects flow sharing objects,flow,sharing; do
			costs+=("$(view_cost "$view" "$accesses")")
		done
		row "$program" "$accesses" "${costs[@]}"
	done
}
