# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What timed and counted cost on long runs. A shared machine's speed drifts by
# more than that, so a program's native and recorded runs take turns, each with
# the machine to itself. Counted's exact total judges timed's estimate.

# The ratio's denominator and the overhead allowed, in percent.
TIMED_TARGETS=(10000:1 1000:5 100:25)
TURN_LENGTH=0.4 # seconds

# The process group of each run, and the length of its turns.
declare -A GROUP TURN

# enter_run NAME SLOWDOWN WORD...: starts it, and gives it its first turn.
# Turns grow with the expected SLOWDOWN, so that all runs end together.
enter_run() {
	rm -f "$1".{usage,mst}
	MEMSAMP_STATS=1 setsid ./measure "$1.usage" "${@:3}" "${COMMAND[@]}" \
		>"$1.out" 2>"$1.err" </dev/null &
	GROUP[$1]=$!
	TURN[$1]=$(calculate %g "$TURN_LENGTH * $2")
	take_turn "$1"
}

take_turn() {
	local group=${GROUP[$1]}
	kill -CONT -- "-$group" 2>/dev/null || true
	sleep "${TURN[$1]}"
	kill -STOP -- "-$group" 2>/dev/null && return
	unset "GROUP[$1]"
	wait "$group" || die "$1 failed: $(tail -n 3 "$1.err")"
}

abandon_runs() {
	local group
	for group in "${GROUP[@]}"; do
		kill -KILL -- "-$group" 2>/dev/null || true
	done
}

# enter_recording NAME SLOWDOWN OPTION...
enter_recording() {
	enter_run "$1" "$2" "$MSCTL" record --source burst -o "$1.mst" "${@:3}" --
}

counted_target() {
	if is_call_heavy "$1"; then echo 2; else echo 1.3; fi
}

# Lets all runs end, and sets NATIVE.
finish_turns() {
	local name
	while ((${#GROUP[@]})); do
		for name in "${!GROUP[@]}"; do
			take_turn "$name"
		done
	done
	read -r NATIVE _ <native.usage
}

run_in_turns() {
	local target
	enter_run native 1
	enter_recording counted "$(counted_target "$1")" --ratio 1/1000
	if wanted timed; then
		for target in "${TIMED_TARGETS[@]}"; do
			enter_recording "timed${target%:*}" "(1 + ${target#*:} / 100)" \
				--mode timed --ratio "1/${target%:*}"
		done
	fi
	finish_turns
}

# Makes run NAME the last recording, and sets CPU.
take_up() {
	cmp -s native.out "$1.out" || die "recording changed the output: $1"
	mv "$1.mst" trace.mst
	mv "$1.err" stderr
	read -r CPU _ <"$1.usage"
}

# Sets COUNTED_TOTAL and adds a row to the file "counted.rows".
counted_row() {
	local target slowdown
	target=$(counted_target "$1")
	take_up counted
	COUNTED_TOTAL=$(report .accesses.value)
	slowdown=$(calculate %.2f "$CPU / $NATIVE")
	echo "$1 $(calculate %.2f "$NATIVE") $(calculate %.2f "$CPU")" \
		"$(calculate %.3g "$COUNTED_TOTAL") ${slowdown}x ${target}x" \
		"$(verdict "$slowdown <= $target")" >>counted.rows
}

# timed_row PROGRAM DENOMINATOR TARGET
timed_row() {
	local overhead stall_ns collector_ns stalls actual total
	take_up "timed$2"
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
		run_in_turns "$program"
		counted_row "$program"
		wanted timed || continue
		for target in "${TIMED_TARGETS[@]}"; do
			timed_row "$program" "${target%:*}" "${target#*:}"
		done
	done

	table "counted at 1/1000" program native counted accesses slowdown \
		target ""
	while read -ra fields; do
		row "${fields[@]}"
	done <counted.rows
}
