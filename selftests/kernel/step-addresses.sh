#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What msctl records with step: exact accesses, their names, and whose they are.
#
# boot: x86-6.1 x86-6.12
# programs: known
# tools: jq

# shellcheck source=lib/step.sh
. "$WORK/step.sh"

have jq || skip_all "the host has no jq"

# report_has TRACE CONDITION [--view VIEWS]
report_has() {
	msctl report --json "$1" ${3:+"$3" "$4"} >report.json && jq -e "$2" report.json && return
	jq -c '{ source, complete, seen, lost, functions: [.functions[:5][].name] }' report.json
	return 1
}

check "record works" record_step -o walk.mst -- known walk 100
check "every address and instruction is the program's own" is_exact walk walk.mst
# A busy host can make the module hold windows back, which step-ring tests.
check "shares are of time, and totals unknown" report_has walk.mst '
	.source == "step" and .complete and .lost.records == 0 and
	any(.functions[]; .name == "walk" and .time_share > 0) and
	.accesses.value == null and .ratio.actual == null'
check "its windows have paths" report_has walk.mst '
	any(.paths.hottest[]; .function == "walk" and .seen > 1) and
	any(.paths.edges[]; .from_function == "walk" and .kind == "taken") and
	any(.pairs.loads[]; .function == "walk" and .iteration > 1)' --view paths,pairs

# One tick carries all the time for which the host held the guest up.
splits_time() {
	for try in 1 2 3; do
		record_step -o split$try.mst -- known split 30 && report_has split$try.mst \
			'any(.functions[]; .name == "walk" and .time_share < 0.7)' && return
	done
	return 1
}
check "time without accesses goes to no function that has them" splits_time

record_step -o nops.mst --window 400 -- known nops 100 2>/dev/null
check "among hundreds of nops, each access lands on the one load" is_exact nops nops.mst

record_step -o wrapped.mst -- sh -c 'env known walk 100; true' 2>/dev/null
check "a program behind two wrappers is named" report_has wrapped.mst \
	'any(.functions[]; .name == "walk")'

# shellcheck disable=SC2016 # For the inner shell.
record_step -o brief.mst -- sh -c 'for i in $(seq 8); do known walk 10; done' 2>/dev/null
check "so are processes that exit at once" report_has brief.mst \
	'any(.functions[]; .name == "walk")'
record_step -o status.mst -- sh -c 'exit 7' 2>/dev/null
check_eq "the exit status passes through" 7 $?

GROUP=/sys/fs/cgroup/selftest/inner
mkdir $GROUP
known walk 0 &
inside=$!
known nops 0 &
outside=$!
let_run $inside 1

check "a cgroup can be watched" start_step --cgroup $GROUP -o group.mst
echo $inside >$GROUP/cgroup.procs
let_run $inside
msctl stop --all 2>/dev/null
check_eq "which sees a process that joins it, and no other" $inside "$(pids_in group.mst)"
check "with its own addresses" is_exact walk group.mst

check "the whole machine can be watched" start_step --all -o all.mst
let_run $inside
let_run $outside
msctl stop --all 2>/dev/null
end_process $inside $outside
rmdir $GROUP
check "which names both programs" report_has all.mst \
	'[.functions[].name] | contains(["walk", "nops"])'
