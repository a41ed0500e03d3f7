#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The pt source beside others, and through hotplug and suspend. The model
# objects, with a kernel warning, to any register that is not restored.
#
# boot: x86-6.12 --model
# programs: traced

# shellcheck source=lib/pt.sh
. "$WORK/pt.sh"

# refuses NAME REGEX [OPTION...] -- PROGRAM
refuses() {
	name=$1 pattern=$2
	shift 2
	check_refusal "$name" 125 "$pattern" msctl record --source pt "$@" run 1
}

has_done() {
	[ "$(wc -l <chunks)" -ge "$1" ]
}

let_work() {
	wait_until has_done $(($(wc -l <chunks) + 3))
}

instrument loads
instrument nops --nop

refuses "a plain program is refused" "not instrumented.*msctl instrument" -- traced
refuses "and one with nops" "without --nop" -- ./nops
refuses "and stores that are not instrumented" "--stores" --event stores -- ./loads
for case in "amd:not Intel" "haswell:no Intel PT" "icelake:no PTWRITE" \
	"hypervisor:a hypervisor"; do
	set_model cpu "${case%:*}"
	check_match "doctor says why not on ${case%:*}" "pt +no +[^;]*${case#*:}[^;]*; " \
		"$(msctl doctor | grep '^pt')"
done
set_model cpu alderlake
set_model pt_rival tracer
refuses "another's trace is left alone" "is using Intel PT; end" -- ./loads
set_model pt_rival none

record --source pt --ratio 1 -- sh -c './loads run 1; true'
check_match "a wrapper may start the instrumented program" \
	"^wrong=0 threads=2 accesses=512 gaps=0 " "$(verdict 2)"
record --source pt -- env true
check_match "one that does not gets a warning" "no instrumented code" "$(cat said)"
record --source pt --event stores --ratio 1 -- env ./loads run 1
check_match "and so does one whose program reports no stores" "--stores" "$(cat said)"
msctl start --all -o all.mst >id 2>said
check_match "auto passes over a model that would see nothing" \
	"source step [(]not pebs: its model" "$(cat said)"
msctl stop "$(cat id)" 2>said

./loads after go 4 >ready &
target=$!
wait_until test -s ready
msctl start --source pt --ratio 1 --pid $target >id 2>said || note "$(cat said)"
touch go
wait $target
msctl stop "$(cat id)" 2>said
check_match "threads that start after attaching appear, on every CPU" \
	"^wrong=0 threads=$(nproc) accesses=2048 gaps=0 " "$(verdict 2)"

: >chunks
record --source pt --ratio 1 -- ./loads until enough >chunks &
let_work
for step in 0 1; do
	echo $step >/sys/devices/system/cpu/cpu1/online
	let_work
done
echo freezer >/sys/power/pm_test
echo 0 >/sys/module/suspend/parameters/pm_test_delay
check "the machine suspends" sh -c 'echo freeze >/sys/power/state'
echo none >/sys/power/pm_test
let_work
for rival in tracer none vmx none; do
	set_model pt_rival $rival
	let_work
done
# A CPU that met a rival rests through the lost window, of up to three chunks,
# when the thread next runs there. So stay on one: the one that was unplugged.
taskset -pc 1 "$(pidof loads)" >/dev/null
let_work
let_work
touch enough
wait
check_match "windows are exact through hotplug, suspend and rivals" \
	"^wrong=0 threads=1 .* gaps=[1-9]" "$(verdict 2)"
check_match "what rivals took is counted as lost" "lost" "$(cat said)"
last=$((0x200000000 + ($(wc -l <chunks) * 128 - 1) % 65536 * 8))
check_match "and the recording goes on to the last access" "$(printf ',%#x,' $last)" \
	"$(msctl dump 2>/dev/null | tail -n 3)"
check "every register is as it was" cat /sys/kernel/debug/memsamp/released

wait_until rmmod memsamp
check_refusal "without PTWRITE, record explains instead of running it" 125 \
	"loads is instrumented.*SIGILL" msctl record -- ./loads run 1
