# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What each kind of advice is worth: a program with the fault against its twin.

# The kinds that a default recording of COMMAND gets.
kinds_advised() {
	measure_recording
	"$MSCTL" report --view advice --caches 32k,1M --json trace.mst |
		jq -r '[.advice[].kind] | join(",") | if . == "" then "none" else . end'
}

section_advice() {
	local name twin kinds times rounds
	rounds=$(calculate %d "1 + 6.3 * $RUN_SECONDS")

	compile faults "$BENCH/../workloads/faults.c" -pthread
	table "advice: programs with a fault, and their mended twins" \
		program "           advice" "for twin" seconds "of twin" speed-up
	for name in columns field rows list gather pages table passes counters; do
		kinds=() times=()
		for twin in faulty mended; do
			COMMAND=(./faults "$name" "$twin" "$rounds")
			measure_native
			times+=("$NATIVE")
			COMMAND=(./faults "$name" "$twin")
			kinds+=("$(kinds_advised)")
		done
		row "$name" "${kinds[@]}" "$(calculate %.3f "${times[0]}")" \
			"$(calculate %.3f "${times[1]}")" \
			"$(calculate %.1fx "${times[0]} / ${times[1]}")"
	done
}
