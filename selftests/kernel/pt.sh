#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# From "msctl instrument" to the report, on the model of Intel PT. A chunk of
# the workload is 385 ptwrites, 257 addresses and 128 implied loads. Each thread
# ends with 5000 loads that only the counter sees.
#
# boot: x86-6.1 x86-6.12 --model
# programs: traced

# shellcheck source=lib/pt.sh
. "$WORK/pt.sh"

instrument loads

record --ratio 1 --window 100 -- ./loads run 10
check_match "auto takes pt for an instrumented program" "source pt" "$(cat said)"
check_match "at 1/1 every address of every thread is there, in order" \
	"^wrong=0 threads=2 accesses=5120 gaps=0 " "$(verdict 2)"
report
check_match "the report counts implied loads apart" \
	"seen:[{]accesses:5140,loads:5140,stores:0,.*implied_loads:2560," "$(cat json)"
check_match "and has the counter's total, and no loss" \
	"lost:[{]records:0,windows:0[}],accesses:[{]value:17700," "$(cat json)"
check_eq "loads that have no ptwrite are in no weight" 7700 "$(weights)"
check_match "sites are the original's, and implied loads are constant" \
	"name:walk0,[^}]*classes:[{]constant:0[.]33" "$(cat json)"
check_match "it says that stores were not traced" "guard:loadsonly" "$(cat json)"
check_match "it says that the hardware was a model" "notice:[^,]*model" "$(cat json)"

for turn in first second; do
	record --source pt -- ./loads run 1
	check_match "the $turn of two very short recordings decodes" \
		"^wrong=0 threads=[12] " "$(verdict 2)"
done
check "every register is as it was" cat /sys/kernel/debug/memsamp/released
