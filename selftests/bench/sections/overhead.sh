# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What timed and counted cost on long runs. They share a program's native run,
# and counted's exact total judges timed's estimate.

# The ratio's denominator and the overhead allowed, in percent.
TIMED_TARGETS=(10000:1 1000:5 100:25)

# Sets COUNTED_TOTAL and adds a row to the file "counted.rows".
run_counted() {
	local target=1.3 slowdown
	! is_call_heavy "$1" || target=2
	measure_recording --mode counted --ratio 1/1000
	check_output "$1"
	COUNTED_TOTAL=$(report .accesses.value)
	slowdown=$(calculate %.2f "$CPU / $NATIVE")
	echo "$1 $(calculate %.2f "$NATIVE") $(calculate %.2f "$CPU")" \
		"$(calculate %.3g "$COUNTED_TOTAL") ${slowdown}x ${target}x" \
		"$(verdict "$slowdown <= $target")" >>counted.rows
}

# run_timed PROGRAM DENOMINATOR TARGET
run_timed() {
	local overhead stall_ns collector_ns stalls actual total
	measure_recording --mode timed --ratio "1/$2"
	check_output "$1"
	stall_ns=$(statistic stall_ns)
	collector_ns=$(statistic collector_ns)
	overhead=$(calculate %.1f "100 * ($CPU / $NATIVE - 1)")
	stalls=$(calculate %.2f "$stall_ns / 1e7 / $NATIVE")
	actual=$(report '.seen.loads + .seen.stores')
	total=$(report '.accesses.value // 0')
	row "$1" "$(calculate %.2f "$NATIVE")" "1/$2" \
		"$(calculate 1/%.0f "$COUNTED_TOTAL / ($actual ? $actual : 1)")" \
		"$3%" "$overhead%" "$(verdict "$overhead <= $3")" \
		"$stalls%" "$(verdict "$stalls <= $3")" \
		"$(calculate %.2f%% "$collector_ns / 1e7 / $NATIVE")" \
		"$(calculate %+.0f%% "100 * ($total / $COUNTED_TOTAL - 1)")"
}

section_overhead() {
	local program target fields

	! wanted timed || table "timed: overhead as CPU time, and as the sum of \
measured stalls; the collector's own CPU time" \
		program native ratio "true ratio" target overhead "" stalls "" \
		collector "total's error"
	: >counted.rows
	for program in "${PROGRAMS[@]}"; do
		prepare_for "$program" "$RUN_SECONDS"
		measure_native
		run_counted "$program"
		wanted timed || continue
		for target in "${TIMED_TARGETS[@]}"; do
			run_timed "$program" "${target%:*}" "${target#*:}"
		done
	done

	table "counted at 1/1000" program native counted accesses slowdown \
		target ""
	while read -ra fields; do
		row "${fields[@]}"
	done <counted.rows
}
