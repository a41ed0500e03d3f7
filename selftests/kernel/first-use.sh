#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The first commands that a user types, on a machine with no PT, PEBS or PMU.
#
# boot: x86-6.1 x86-6.12
# programs: known
# tools: jq

# shellcheck source=lib/step.sh
. "$WORK/step.sh"

have jq || skip_all "the host has no jq"

# doctor [COMMAND...]: a line for each source.
doctor() {
	"$@" msctl doctor --json | jq -r '.sources[] | "\(.name) \(.usable) \(.reason)"'
}

said=$(doctor)
check_match "doctor says that step works" "step true" "$said"
for source in pt pebs; do
	check_match "and why $source does not" "$source false [^ ]+ [^ ]+ " "$said"
done
check_match "a plain user is told what step needs" "step false .*CAP_" "$(doctor as_user)"
check_refusal "and is refused" 125 CAP_ as_user msctl record --source step -- true

known walk 0 &
target=$!
let_run $target 1
said=$(msctl start --pid $target --ratio 1/10000 2>&1 >id)
check_eq "start needs only a process and a ratio" 0 $?
check_match "and tells which source it took" "burst" "$said"
let_run $target
check "stop needs nothing" msctl stop
check "the trace is exact" is_exact walk memsamp.mst

start_step --pid $target --ratio 1/10000 -o step.mst 2>/dev/null
check_match "status lists a session of step" "step" "$(msctl status)"
let_run $target
end_process $target
check "which ends with its target" wait_until module_is_unused
msctl stop --all 2>/dev/null
check "and leaves an exact trace" is_exact walk step.mst

rmmod memsamp
check_match "without the module, doctor names it" "step false .*memsamp" "$(doctor)"
