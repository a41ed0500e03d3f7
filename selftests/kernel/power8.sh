#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# msctl shows what a workload has planted in the POWER8 model.
#
# boot: ppc64le --model
# programs: plant

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"
SOURCE=power8
# shellcheck source=lib/plant.sh
. "$WORK/plant.sh"

KNOBS=/sys/module/memsamp/parameters
TRUTH=/sys/kernel/debug/memsamp

# A sample does not tell its size.
expected() {
	planted "$@" | sed 's/:8:/:0:/g'
}

# The chip has no code for the fill buffer, and keeps 7 bits of a latency.
check_levels() {
	local level seen expected='' actual='' cycles=0 number=0
	for level in L1:10 LFB:110 L2:208 L3:308 DRAM:408 remote:508; do
		seen=$(grep -c "$(printf ',0x100.0%03x,' $((number * 64)))" "$2.csv")
		cycles=$((cycles + seen * ${level#*:}))
		[ $number != 1 ] || seen=0
		expected="$expected $seen"
		actual="$actual $(value "$2.json" levels "${level%:*}")"
		number=$((number + 1))
	done
	check_eq "$1" "$expected $cycles" "$actual $(value "$2.json" latency_total)"
}

record first --ratio 1/1 --event stores -- plant 60
echo 0 >$TRUTH/counted
echo 1 >$KNOBS/model_powernv
record second --ratio 1/1 --event loads -- plant 60
check_eq "a very short recording has its stores" "$(expected store 0 "$ALL")" "$(accesses first)"
check_eq "the next, on bare metal, has its loads" "$(expected load 0 "$ALL")" "$(accesses second)"
check_eq "its total is the counter's" "$(cat $TRUTH/counted)" "$(value second.json accesses value)"
check "the code has its name" grep -q '"name": "load_line"' second.json
check "the report says that it is from a model" grep -q 'software model' second.json
echo 0 >$KNOBS/model_powernv

record ratio --ratio 1/200 -- plant 1000
check "the ratio is near the one requested, whatever share is marked" awk \
	"BEGIN { n = 1 / $(value ratio.json ratio actual); print n; exit n < 150 || n > 250 }"

record l1 --event l1-miss --ratio 1/5 -- plant 100
check_eq "misses of L1" "$(expected load 0 "1 2 3 4 5")" "$(accesses l1)"
record llc --event llc-miss --ratio 1/5 -- plant 100
check_eq "misses of L3" "$(expected load 0 "4 5")" "$(accesses llc)"
check "are weighed as events" grep -q '"weight_unit": "events"' llc.json

hold_plant 100
echo 0 >/sys/devices/system/cpu/cpu1/online
attach late --pid $target --event latency --ratio 1/20
echo 1 >/sys/devices/system/cpu/cpu1/online
check "auto takes it" grep -q 'source power8' late.err
check_exclusive
release_plant late
check_eq "threads that start after attaching appear, also on a CPU that was offline" \
	"$(expected load "0 1" "$ALL") 2" "$(accesses late) $(value late.json seen threads)"
check_levels "with the planted levels and latencies" late

check "doctor verifies it" msctl doctor --verify power8

echo 1 >$KNOBS/model_denied
check_refusal "a hypervisor's refusal is noticed" 125 'hypervisor.*allow' \
	msctl record --source power8 -- true
echo $((0x4e0000)) >$KNOBS/model_pvr
check_refusal "another chip is refused" 125 'not a POWER8.*perf' \
	msctl record --source power8 -- true

reload_module model_emulated=1
record emulated --ratio 1/1 --event loads -- plant 100
check_eq "on QEMU's own registers, through the kernel's handler" \
	"$(expected load 0 "$ALL")" "$(accesses emulated)"
