#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each event through msctl, on cores that encode their records differently.
#
# boot: x86-6.12 --model
# programs: plant

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"
# shellcheck source=lib/plant.sh
. "$WORK/plant.sh"

SOURCE=pebs

become() {
	echo "$1" >/sys/module/memsamp/parameters/model_cpu
}

for machine in haswell skylake icelake alderlake; do
	become $machine
	record $machine --event latency:110 --ratio 1/40 -- plant 150 threads
	check_eq "$machine: the loads that are slow enough" \
		"$(planted load "0 1" "1 2 3 4 5")" "$(accesses $machine)"
	check_levels "$machine: their levels and latencies" $machine
done

record llc --event llc-miss --ratio 1/10 -- plant 10 threads
check_eq "misses of the last level" "$(planted load "0 1" "4 5")" "$(accesses llc)"
check "are weighed as events" grep -q '"weight_unit": "events"' llc.json

become meteorlake
record l1 --event l1-miss --ratio 1/5 -- plant 30 threads
check_eq "where a core has no such event, misses are picked from timed loads" \
	"$(planted load "0 1" "2 3 4 5")" "$(accesses l1)"
check_levels "with the levels of both kinds of core" l1
check "and the user is told" grep -q 'among the loads that it times' l1.err

become broadwell
record both --ratio 1/5 -- plant 50
check_eq "where a record does not tell a load from a store, the instruction does" \
	"$(planted load 0 "$ALL") $(planted store 0 "$ALL") 0" \
	"$(accesses both) $(value both.json lost records)"
check_eq "the total is the counters'" 14400 "$(value both.json accesses value)"

become sapphirerapids
record guarded --ratio 1/5 --function store_line -- plant 50
check_eq "--function keeps to its code" "$(planted store 0 "$ALL")" "$(accesses guarded)"
check_match "and is estimated from the weights" '^3[56][0-9][0-9]([.]|$)' \
	"$(value guarded.json accesses value)"

hold_plant 100
attach wide --source pebs --all --ratio 1/5
release_plant wide
check "a whole machine is not sampled that densely" grep -q '1/128 at most' wide.err
# Each period lies between a half and one and a half times the mean.
check "but at the limit" awk \
	"BEGIN { n = 1 / $(value wide.json ratio actual); print n; exit n < 60 || n > 220 }"

become pti
check_refusal "a refusal reaches the user" 125 'isolation.*nopti' \
	msctl record --source pebs -- true
