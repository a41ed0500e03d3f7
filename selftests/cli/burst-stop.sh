#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sessions come and go, and leave the target native and untraced.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

SESSIONS=5

untraced() {
	! grep -s '^TracerPid:.[^0]' /proc/"$TARGET"/task/*/status
}

# System time counts a little, for the reason given in harness.c.
cpu_ticks() {
	awk '{ print int($14 + $15 / 10) }' "/proc/$TARGET/stat"
}

has_used() {
	has_ended "$TARGET" || (($(cpu_ticks) >= $1))
}

# Waits for the target to compute a while, however busy the machine is.
let_it_run() {
	wait_until has_used $(($(cpu_ticks) + 4))
}

one_session() {
	attach "${SAMPLING[@]}" && let_it_run && detach && untraced &&
		report_has .complete &&
		WINDOWS=$((WINDOWS + $(jq .seen.windows report.json)))
}

# survives_sessions MODE COMMAND...
survives_sessions() {
	local left=$SESSIONS
	WINDOWS=0
	use_mode "$1"
	start_held "${@:2}" || return
	while ((left > 0)) && one_session; do
		left=$((left - 1))
	done
	let_it_run
	release && same "sessions that failed or were left out" 0 $left &&
		((WINDOWS > 0))
}

# across_sessions NAME COMMAND...
across_sessions() {
	run_natively "${@:2}"
	for mode in "${MODES[@]}"; do
		check "$1: $mode" survives_sessions "$mode" "${@:2}"
	done
}

compile deny-perf tools/deny-perf.c
workload self-sampling hazards/self-sampling.c
workload survivor hazards/survivor.c
workload system-calls hazards/system-calls.c

across_sessions "only native PCs" ./self-sampling
across_sessions "threads and signals" ./survivor threads signals
across_sessions "system calls" ./system-calls
across_sessions "system calls, signals blocked" ./system-calls blocked
WRAP=(./deny-perf)
across_sessions "system calls, perf denied" ./system-calls sigchld
WRAP=()

cancels_afterwards() {
	record --duration 1s -- ./late-cancel >target.out
	ended_natively $? &&
		report_has "$(unseen stop) and .accesses.method != \"exact\""
}

workload late-cancel hazards/late-cancel.cc
run_natively ./late-cancel
check "a thread that slept through the end can be unwound" cancels_afterwards

execs_while_attached_to() {
	./exec-on-attach echo "it ran" >target.out &
	TARGET=$!
	wait_until test -e ready && attach && wait_until has_ended "$TARGET" &&
		same "the new program's output" "it ran" "$(<target.out)" &&
		wait_until no_session
}

compile exec-on-attach hazards/exec-on-attach.c
check "an exec in the middle of attaching goes through" execs_while_attached_to
