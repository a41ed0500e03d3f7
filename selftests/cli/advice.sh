#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The advice view, on real recordings of programs with a known fault and of their
# mended twins. The caches are given, so that this machine's do not matter.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"
build_make_trace

# Four threads each miss a line once, and store 4000 times to their own word of it.
awk 'BEGIN {
	print "site store 1 count"
	for (thread = 1; thread <= 4; thread++) {
		print "window 1", thread, "1 1 counted 0 0"
		for (i = 0; i < 4000; i++)
			print 0, 4096 + 8 * thread
	}
}' | SHOWS_STORES=1 ./make-trace >four.mst
check_json "false sharing counts every thread but one" '.advice[0] |
	.kind == "false-sharing" and (.miss_share.value - 12000 / 12004 | fabs) < 1e-6' --view advice four.mst

needs_burst
for level in 1 2; do
	"${CC:-gcc}" -O$level -g -pthread -o faults-O$level "$WORKLOADS/faults.c" || exit 1
done

CACHES=(--caches "32k,1M")

# record LEVEL "NAME TWIN ROUNDS" OPTION...: into trace.mst.
record() {
	rm -f trace.mst
	# shellcheck disable=SC2086 # the program's arguments
	"$MSCTL" record --source burst --seed 1 -o trace.mst "${@:3}" -- \
		"./faults-$1" $2 >/dev/null 2>record.log || { cat record.log && exit 1; }
}

# advice FILTER [ARGUMENT...]
advice() {
	"$MSCTL" report --view advice --json "${CACHES[@]}" "${@:2}" >advice.json &&
		jq -er "$1" advice.json
}

# findings [ARGUMENT...]: as "kind in function, ...".
findings() {
	advice '[.advice[] | "\(.kind) in \(.function)"] | join(", ")' "${@:-trace.mst}"
}

# twins NAME FINDING ROUNDS LEVEL OPTION...: leaves the fault in trace.mst.
twins() {
	local how="-$4 ${*:5}"

	record "$4" "$1 mended $3" "${@:5}"
	check_eq "$1, mended, gets no advice ($how)" "" "$(findings || echo failed)"
	record "$4" "$1 faulty $3" "${@:5}"
	check_eq "$1 gets $2 alone ($how)" "$2" "$(findings)"
}

# says WORDS ARGUMENT...: in lines that fit.
says() {
	"$MSCTL" report "${CACHES[@]}" "${@:2}" >out && grep -q -e "$1" out &&
		! sed -n '/^Advice/,$p' out | grep -E '.{101}'
}

for level in O1 O2; do
	sparse=(--ratio 1/1000)
	twins columns "large-stride in columns" 8 $level "${sparse[@]}"
	check "with the stride of a row, and one element used in each line" \
		advice '.advice[0] | .stride == 8192 and .line_use < 0.13' trace.mst
	twins list "pointer-chase in list" 8 $level "${sparse[@]}"
	twins field "low-line-use in field" 8 $level "${sparse[@]}"
	check "with the size of the structure and of the array" advice \
		'.advice[0] | .stride == 128 and .bytes > 20e6 and .bytes <= 33554432' trace.mst
	twins table "exceeds-cache in table" 8 $level "${sparse[@]}"
	twins counters "false-sharing in count" 4 $level "${sparse[@]}"
	check "with the variable" advice '.advice[0].object | test("counts")' trace.mst
	twins gather "unsorted-indices in gather" 8 $level "${sparse[@]}"
	twins pages "tlb-reach in pages" 8 $level "${sparse[@]}"
	twins rows "set-conflict in rows" 8 $level "${sparse[@]}"
done
twins passes "exceeds-cache in passes" 6 O2 --ratio 1/100
twins accounts "low-line-use in accounts" 2 O1 --ratio 1/100
check "with the field" advice '.advice[0].suggestion | test("account.balance")' trace.mst
twins list "pointer-chase in list" 2 O1
twins columns "large-stride in columns" 1 O2 --mode full

cp trace.mst columns.mst
check "a finding has its keys, and its share is an estimate" advice '.advice[0] |
	(.place | test("^faults.c:[0-9]+$")) and (.object | test("faults.c")) and
	(.evidence | test("8192 bytes")) and (.suggestion | test("Interchange")) and
	(.miss_share | .low <= .value and .value <= .high and .value > 0.95 and
		.method != "exact")' columns.mst
check_eq "a filter hides the fault" "" "$(findings columns.mst --stores)"
check "blocks that are no lines get a reason" \
	says "needs a --block from 32 to 256" columns.mst --view advice --block 4k
check_refusal "--caches needs two sizes" 2 "such as 48k,2M" \
	"$MSCTL" report columns.mst --caches 32k

"$MSCTL" export columns.mst --format lackey -o columns.lackey 2>/dev/null
check "a foreign trace gets the finding" advice '[.advice[].kind] == ["large-stride"]' columns.lackey
check "and is told what it cannot show" says "With no paths" columns.lackey --view advice

record O2 "sound faulty 2"
check_eq "a streaming loop gets no advice" "" "$(findings || echo failed)"
check "and the default report says so" says "^Advice: none$" trace.mst
record O2 "sound mended 8" --ratio 1/1000
check_eq "nor do random accesses that fit in the cache" "" "$(findings || echo failed)"
record O2 "table faulty 4" --ratio 1/1000
check_eq "nor does a table, for a cache that holds it" "" \
	"$(findings trace.mst --caches 32k,64M || echo failed)"

record O2 "unequal faulty 2" --ratio 1/100
check_eq "look-ups beside a heavier fault are not taken for its set-up" \
	"large-stride in columns, exceeds-cache in table" "$(findings)"

record O2 "several faulty 4" --ratio 1/100
check "four faults give four findings, ranked" advice '.advice |
	([.[].kind] | sort) == ["large-stride", "low-line-use", "pointer-chase", "set-conflict"] and
	([.[].miss_share.value] | . == (sort | reverse) and add <= 1)' trace.mst
check "the default report ends with advice" says "1 more: --view advice" trace.mst
check_eq "of three findings" 3 "$(sed -n '/^Advice/,$p' out | grep -c '^  [0-9]\. ')"
check_eq "JSON has it only on request" false \
	"$("$MSCTL" report trace.mst --json | jq 'has("advice")')"
