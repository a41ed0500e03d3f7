# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What --mode spatial costs, beside Cachegrind on the same run. That is so slow
# that the runs are a fifth as long as those of the other modes.

# Prints Cachegrind's slowdown of COMMAND.
cachegrind_slowdown() {
	measure valgrind --tool=cachegrind --cache-sim=yes --trace-children=yes \
		--cachegrind-out-file=/dev/null "${COMMAND[@]}"
	calculate %.1f "$CPU / $NATIVE"
}

section_spatial() {
	local program slowdown slowdowns=() peer columns

	table "spatial at 1/1000, against valgrind --tool=cachegrind" \
		program native slowdown "file MiB" cachegrind "share of it" target ""
	for program in "${PROGRAMS[@]}"; do
		prepare_for "$program" "$(calculate %g "$RUN_SECONDS / 5")"
		enter_run native 1
		enter_recording spatial 3 --mode spatial --ratio 1/1000
		finish_turns
		take_up spatial
		slowdown=$(calculate %.2f "$CPU / $NATIVE")
		slowdowns+=("$slowdown")
		columns=(- - 0.33 skipped)
		if have valgrind; then
			peer=$(cachegrind_slowdown)
			columns=("${peer}x" "$(calculate %.2f "$slowdown / $peer")"
				0.33 "$(verdict "3 * $slowdown <= $peer")")
		fi
		row "$program" "$(calculate %.2f "$NATIVE")" "${slowdown}x" \
			"$(calculate %.1f "$(stat -c %s trace.mst) / 2^20")" \
			"${columns[@]}"
	done
	slowdown=$(median "${slowdowns[@]}")
	printf '\nMedian slowdown: %sx, target 3x: %s\n' "$slowdown" \
		"$(verdict "$slowdown <= 3")"
}
