#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# CPUs that go and come during a session, on a kernel with page table isolation.
#
# boot: x86-6.1 x86-6.12 --cpus 4 --cpu Skylake-Server
# programs: known

# shellcheck source=lib/step.sh
. "$WORK/step.sh"

# set_cpu NUMBER 0|1
set_cpu() {
	echo "$2" >"/sys/devices/system/cpu/cpu$1/online"
}

# run_on CPU: adds a process that has run only there to $expected.
run_on() {
	taskset -c "$1" sh -c "echo 0 >$GROUP/cgroup.procs; exec known walk 100" &
	expected="$expected $!"
	wait $!
}

check_match "page tables are isolated" PTI \
	"$(cat /sys/devices/system/cpu/vulnerabilities/meltdown)"
GROUP=/sys/fs/cgroup/selftest/inner
mkdir $GROUP
set_cpu 1 0
set_cpu 2 0
check "a session starts with a gap in the CPU numbers" start_step --cgroup $GROUP -o trace.mst

expected=
run_on 3
set_cpu 2 1
run_on 2

taskset -c 3 known walk 0 &
target=$!
echo $target >$GROUP/cgroup.procs
for _ in 1 2 3; do
	taskset -pc 3 $target >/dev/null
	let_run $target
	set_cpu 3 0
	set_cpu 3 1
done
check "a target outlives the CPU that it is stepped on" kill $target
wait $target 2>/dev/null
expected="$expected $target"
run_on 3

check "the session stops" msctl stop --all
check_eq "it saw the CPU beyond the gap, a late one, and one that came back" \
	"${expected# }" "$(pids_in trace.mst)"
check "and every access is exact" is_exact walk trace.mst
rmdir $GROUP
