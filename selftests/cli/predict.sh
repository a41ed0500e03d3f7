#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The mrc and footprint views and msctl estimate, on real recordings of a
# program that sweeps over one line in five of its memory, and of one whose
# first uses are unevenly spread.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

needs_burst
"${CC:-gcc}" -O2 -g -o records "$ROOT/selftests/accuracy/kernels/records.c" || exit 1

# record NAME OPTION...: 20,000 lines, and 1.2 million accesses.
record() {
	"$MSCTL" record --source burst --seed 1 -o "$1.mst" "${@:2}" -- \
		./records 20000 20 >/dev/null 2>record.log || { cat record.log && exit 1; }
}

# json_holds FILTER ARGUMENT...: $truth is the report of the full trace.
json_holds() {
	# shellcheck disable=SC2016 # The dollars are jq's.
	"$MSCTL" "${@:2}" --json | jq_true --slurpfile full truth.json '
		def near($to; $by): (. / $to - 1 | fabs) < $by;
		def holds($it): .low <= $it and $it <= .high;
		$full[0] as $truth | '"$1"
}

# refuses STATUS WORDS ARGUMENT...
refuses() {
	"$MSCTL" "${@:3}" >out 2>error
	[ $? = "$1" ] && [ ! -s out ] && [ "$(wc -l <error)" = 1 ] && grep -q -e "$2" error
}

# says WORDS ARGUMENT...: in lines that fit.
says() {
	"$MSCTL" "${@:2}" >out && grep -q -e "$1" out && ! grep -E '.{101}' out
}

record full --mode full
record windows --ratio 1/20
record few --ratio 1/200
record spatial --mode spatial --ratio 1/20
record points --ratio 1/100 --window 1
record again --ratio 1/100 --window 1 --seed 2
record fewer --ratio 1/300 --window 1
"$MSCTL" report --json --view mrc,footprint full.mst >truth.json

# shellcheck disable=SC2016 # the dollars are jq's
{
	check "a sweep misses once a record until the cache holds them all" json_holds '
		all(.miss_ratio[], .footprint[]; .method == "exact") and
		(.miss_ratio[8] | .bytes == 1048576 and (.value | near(1 / 3; 0.1))) and
		(.miss_ratio[9].value | near($truth.seen.blocks / $truth.accesses.value; 1e-9))' \
		report --view mrc,footprint full.mst
	for kind in windows spatial; do
		check "$kind predict the size and the curve" json_holds '
			(.data_size | holds($truth.data_size.value)) and
			(.miss_ratio[4] | holds($truth.miss_ratio[4].value) and
				(.value | near($truth.miss_ratio[4].value; 0.2)))' \
			report --view mrc "$kind.mst"
	done
	check "the hashed blocks give the size" json_holds '.data_size |
		.method == "hashed blocks" and (.value | near($truth.data_size.value; 0.1))' \
		report spatial.mst
	check "down-scaling predicts what points see" json_holds \
		'.estimates | length == 2 and all(.error | fabs < 0.1)' \
		estimate --method down-scaling full.mst points.mst fewer.mst
	check "two ratios scale up evenly used data" json_holds \
		'.estimates[0].value | near($truth.data_size.value; 0.5)' \
		estimate --method two-ratio fewer.mst points.mst
	check "a report thins by the same method" json_holds \
		'.data_size | .method == "two-ratio" and (.value | near($truth.data_size.value; 0.5))' \
		report --method two-ratio points.mst
}
check "repeated runs see as much" json_holds '.stability.seen | .stable and .spread > 1' \
	estimate --method stability points.mst again.mst
check "the culprit is named" json_holds \
	'.caches == [] or (.function_misses[0] | .name == "main" and .share > 0.9)' \
	report --view mrc full.mst
check "pages are marked with TLBs, not caches" json_holds \
	'all(.caches[]; .name | startswith("TLB"))' report --view mrc --block 4k full.mst

check "windows say that they model" says modelled report --view mrc,footprint windows.mst
check "too few windows say what would do" says "record with --ratio" report --view mrc few.mst
check "points say why they have no curve" says "cannot show reuse" report --view footprint points.mst
check "CSV is the curve" says '^bytes,value,low,high,method$' report --view mrc --csv full.mst
check "windows are no input for two-ratio" says "window 1" estimate --method two-ratio windows.mst

# uneven SHAPE: leaves its full report in truth.json, and its samples in uneven.mst.
uneven() {
	local run=("$MSCTL" record --source burst --seed 1 -o uneven.mst)
	"${run[@]}" --mode full -- ./uneven "$1" &&
		"$MSCTL" report --json --view footprint uneven.mst >truth.json &&
		"${run[@]}" --mode spatial --ratio 1/10 -- ./uneven "$1"
} 2>record.log

"${CC:-gcc}" -O1 -pthread -o uneven "$ROOT/selftests/cli/predict/uneven.c" || exit 1
# shellcheck disable=SC2016 # the dollars are jq's
for shape in early middle threads; do
	uneven $shape || { cat record.log && exit 1; }
	check "the bounds hold the footprint of long windows: $shape" json_holds '
		[$truth.footprint, .footprint] | transpose[12:18] |
		length == 6 and all(.[0].value as $true | .[1] | holds($true))' \
		report --view footprint uneven.mst
done
# shellcheck disable=SC2016
check "a thread's footprint stops at its own data" json_holds \
	'.footprint[17].value | near($truth.footprint[17].value; 0.2)' \
	report --view footprint uneven.mst

check "a method is needed" refuses 2 "choose --method" estimate full.mst
check "an unknown one is refused" refuses 2 "no method" estimate --method guess full.mst
check "also by report" refuses 2 "two-ratio" report --method guess full.mst
check "stability needs two runs" refuses 2 "takes the files" estimate --method stability full.mst
check "and one ratio" refuses 1 "same --ratio" estimate --method stability points.mst fewer.mst
check "two-ratio needs two" refuses 1 "too near" estimate --method two-ratio points.mst again.mst
check "down-scaling needs a full trace" refuses 1 "mode full" estimate --method down-scaling points.mst
