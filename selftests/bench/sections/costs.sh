# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What burst's overhead is made of, beside the bare cost: a start with no debug
# files, or a round trip with no work. Differences of runs leave out the rest.

start_up_row() {
	local bare
	COMMAND=(true)
	MEMSAMP_DEBUG_DIR=/nonexistent measure_recording --mode full
	bare=$(calculate %.0f "1e3 * $CPU")
	measure_recording --mode full
	row start-up 1 "$(calculate %.0f "1e3 * $CPU") ms" "$bare ms" - ""
}

# Sets MISSES and EXTRA, the CPU time beyond that of a native run.
measure_misses() {
	measure_native
	measure_recording --mode counted --ratio 1/1000000 --no-objects
	MISSES=$(statistic misses)
	EXTRA=$(calculate %g "$CPU - $NATIVE")
}

miss_row() {
	local base_misses base_extra cost
	COMMAND=(true)
	measure_misses
	base_misses=$MISSES base_extra=$EXTRA
	prepare cc "${SMALL[cc]}"
	measure_misses
	check_output cc
	cost=$(calculate %.0f "1e6 * ($EXTRA - $base_extra) / ($MISSES - $base_misses)")
	row miss "$MISSES" "$cost us" "$(./round-trips futex 2000 50) us" "50 us" \
		"$(verdict "$cost < 50")"
}

# measure_growth OPTION...: sets what a longer timed run adds to WINDOWS,
# ACCESSES and the collector's COLLECTOR_NS.
measure_growth() {
	local passes size=250000 # of one pass
	WINDOWS=0 ACCESSES=0 COLLECTOR_NS=0
	for passes in 1 9; do
		prepare matmul $((passes * size))
		# Whether a window meets the C library is luck.
		MEMSAMP_DEBUG_DIR=/nonexistent measure_recording --mode timed "$@"
		WINDOWS=$(($(statistic windows) - WINDOWS))
		ACCESSES=$(($(report '.seen.loads + .seen.stores') - ACCESSES))
		COLLECTOR_NS=$(($(statistic collector_ns) - COLLECTOR_NS))
	done
}

window_rows() {
	local window_ns
	measure_growth --ratio 1/10000 --window 256
	window_ns=$((COLLECTOR_NS / WINDOWS))
	row window "$WINDOWS" "$((window_ns / 1000)) us" \
		"$(./round-trips ptrace 300 1000) us" - ""
	measure_growth --ratio 1/100
	row access "$ACCESSES" "$(calculate %.1f \
		"($COLLECTOR_NS - $window_ns * $WINDOWS) / $ACCESSES") ns" - - ""
}

section_costs() {
	compile round-trips "$BENCH/round-trips.c"
	table "what burst costs, in CPU time" \
		each "how many" cost bare target ""
	start_up_row
	miss_row
	window_rows
}
