#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Targets compute the same under step, whatever happens to them or to msctl.
#
# boot: x86-6.1 x86-6.12
# programs: known hazards/survivor hazards/faults hazards/own-gs hazards/job-control

# shellcheck source=lib/step.sh
. "$WORK/step.sh"

# unharmed COMMAND...
unharmed() {
	native=$(WORKLOAD_MS=0 "$@") || return
	stepped=$(WORKLOAD_MS=200 record_step -o trace.mst -- "$@") || return
	echo "$native natively, $stepped when stepped"
	[ "$native" = "$stepped" ] && [ -n "$(pids_in trace.mst)" ]
}

check "threads with timers and queued signals" unharmed survivor threads signals
check "handlers that inspect their faults" unharmed faults
check "data behind GS" unharmed own-gs wrgsbase
check "SIGSTOP and SIGCONT" unharmed job-control

native=$(WORKLOAD_MS=0 survivor signals)
WORKLOAD_HOLD=$TMP/hold survivor signals >held.out &
target=$!
wait_until test -e hold

start_step --pid $target -o killed.mst 2>/dev/null
check_refusal "rmmod is refused during a session" 1 "memsamp" rmmod memsamp
sleep 0.3
# shellcheck disable=SC2046 # The collector may be several processes.
kill -KILL $(pidof msctl)
check "killing the collector frees the module" wait_until module_is_unused
rm hold
wait $target
check_eq "and the target ends with the right result" "0 $native" "$? $(cat held.out)"

known walk 0 &
target=$!
let_run $target 1
check "one session starts" start_step --pid $target -o first.mst
check "and a second on the same process" start_step --all -o second.mst
let_run $target
check "the target runs on" kill $target
wait $target 2>/dev/null
check_eq "until it is ended" 143 $?
msctl stop --all 2>/dev/null
check "the first trace is exact" is_exact walk first.mst
check "so is the second" is_exact walk second.mst
