#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# msctl shows what a workload has planted in the PEBS model.
#
# boot: x86-6.1 x86-6.12 --model
# programs: plant

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"
# shellcheck source=lib/plant.sh
. "$WORK/plant.sh"

SOURCE=pebs

# Both are over before the first interrupt.
record first --ratio 1/1 --event stores -- plant 1
record second --ratio 1/12 --event loads -- plant 1
check_eq "a very short recording has its stores" "$(planted store 0 "$ALL")" "$(accesses first)"
check_eq "the next has its loads" "$(planted load 0 "$ALL")" "$(accesses second)"
check_eq "each counts what it was asked for" "72 216" \
	"$(value first.json accesses value) $(value second.json accesses value)"
check "their code has its name" grep -q '"name": "load_line"' second.json
check "a ratio that is out of reach is told" grep -q 'the ratio is 1/3' first.err
check "and so is what a dense one may cost" grep -q 'denser than 1/128 may slow' second.err
check "the report says that it is from a model" grep -q 'software model' second.json

hold_plant 50
attach late --pid $target --source pebs --event latency --ratio 1/5
check_exclusive
release_plant late
check_eq "threads that start after attaching appear, on every CPU" \
	"$(planted load "0 1" "$ALL") 2" "$(accesses late) $(value late.json seen threads)"
check_levels "with the planted levels and latencies" late
check_eq "and all loads are counted, timed or not" 21600 "$(value late.json accesses value)"
