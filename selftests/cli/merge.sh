#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# msctl merge, reports on many files, summaries and the ranks view.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

SUMMED=summary,functions,lines,objects,reuse,mrc,ranks
EVERY=$("$MSCTL" report --help | sed -n '/^Views:/,/^$/s/^  \([a-z]*\) .*/\1/p' | paste -sd ,)

# query FILTER ARGUMENT...
query() {
	"$MSCTL" report --json "${@:2}" | jq -c "$1"
}

# agree A B: two reports in JSON, but for the last digits, which the order of adding changes.
agree() {
	paste "$1" "$2" | awk -F '\t' '$1 != $2 {
		split($1, a, ": "); split($2, b, ": ")
		slack = a[2] ~ /^[0-9]+,?$/ && a[1] ~ /"(value|low|high)"/ ? 1 : 1e-9 * a[2]
		if (a[1] != b[1] || a[2] !~ /^[0-9]/ || b[2] !~ /^[0-9]/ || (a[2] - b[2]) ^ 2 > slack ^ 2) {
			print NR ": " $0
			wrong = 1
		}
	} END { exit wrong || NR < 500 }'
}

STORED=$ROOT/selftests/formats/v1-summary.mst
check_eq "the stored summary gives what its traces gave" \
	'[4849706,1032576,"sweep","uneven.c:17",1048576,70877,1503,[2]]' \
	"$(query '[.accesses.value, .data_size.value, .functions[0].name, .lines[0].place, .objects[0].bytes,
		.reuse.cold, (.miss_ratio[0].value * 1e4 | floor), [.ranks[] | select(.outlier).rank]]' \
		--view $SUMMED "$STORED")"

needs_burst
cc -O2 -g -o uneven "$WORKLOADS/cluster/uneven.c" && mkdir copy && cp uneven copy/other || exit 1

# record_rank RANK FILE OPTION... -- COMMAND...
record_rank() {
	PMI_RANK=$1 "$MSCTL" record --source burst --seed $(($1 + 1)) -o "$2" "${@:3}" 2>>record.log
}

record_rank 0 r0.mst --ratio 1/10 -- ./uneven &&
	record_rank 1 r1.mst --ratio 1/10 -- copy/other &&
	record_rank 2 r2.mst --ratio 1/10 -- ./uneven probe &&
	record_rank 3 r3.mst --ratio 1/10 -- ./uneven &&
	record_rank 2 even.mst --ratio 1/10 -- ./uneven || exit 1

# Traces

check "merge" "$MSCTL" merge -o all.mst r?.mst
check_eq "keeps every access, in order" \
	"$(for file in r?.mst; do "$MSCTL" dump "$file" | sed 1d; done | cut -d , -f 2- | cksum)" \
	"$("$MSCTL" dump all.mst | sed 1d | cut -d , -f 2- | cksum)"
check_eq "every view of the files is that of their merge" \
	"$("$MSCTL" report --json --view "$EVERY" all.mst | cksum)" \
	"$("$MSCTL" report --json --view "$EVERY" r?.mst | cksum)"
check_eq "with a filter too" "$(query . --function sweep --stores all.mst)" \
	"$(query . --function sweep --stores r?.mst)"
"$MSCTL" merge -o half.mst r0.mst r1.mst
check_eq "merges merge, and one may come from a pipe" "$(query . all.mst)" \
	"$(query . half.mst - r3.mst < <(cat r2.mst))"
check_eq "accesses and blocks add up" \
	"$(for file in r?.mst; do query '[.accesses.value, .seen.blocks]' "$file"; done |
		jq -sc 'transpose | map(add)')" "$(query '[.accesses.value, .seen.blocks]' all.mst)"
check_eq "one build under two paths is one" 1 \
	"$(query '[.functions[] | select(.name == "sweep")] | length' all.mst)"

# Ranks

check_eq "the rank that differs is named, and only that" '[[0,1,2,3],[2],["probe","sweep"]]' \
	"$(query '[[.ranks[].rank], [.ranks[] | select(.outlier).rank],
		([.rank_outliers[].function // empty] | sort)]' r?.mst)"
check_match "in the default report" 'Outliers.*rank 2 .*probe 8[0-9]% \(0%\)' "$("$MSCTL" report r?.mst)"
check_eq "none is among equal ranks" '[4,[]]' \
	"$(query '[(.ranks | length), .rank_outliers]' r[013].mst even.mst)"
check_eq "one rank has no such view unless asked" "null 3" \
	"$(query .ranks r3.mst) $(query '.ranks[].rank' --view ranks r3.mst)"
# shellcheck disable=SC2016
"$MSCTL" record --source burst --ratio 1/10 -o launcher.mst -- sh -c \
	'for rank in 0 1 2 3; do PMI_RANK=$rank ./uneven "${rank#[013]}"; done' 2>>record.log
check_eq "ranks under one recorded launcher are told apart" '[[0,1,2,3],[2]]' \
	"$(query '[[.ranks[].rank], [.ranks[] | select(.outlier).rank]]' launcher.mst)"
if PMI_RANK=7 "$MSCTL" record --source perf --event page-faults -o faults.mst -- ./uneven 2>perf.log; then
	check_eq "the perf source stores the rank" 7 "$(query '.ranks[].rank' --view ranks faults.mst)"
	check_eq "its events are not added to accesses" "$(query '.functions[0].share' r0.mst) true" \
		"$(query '.functions[0].share, .seen.unweighted_windows > 0' r0.mst faults.mst | paste -sd ' ')"
else
	skip "the perf source stores the rank" "$(<perf.log)"
fi

# Summaries

for rank in 0 1 2 3; do
	"$MSCTL" merge --summary -o "s$rank.mst" "r$rank.mst"
done
"$MSCTL" merge --summary -o s01.mst s0.mst s1.mst
"$MSCTL" merge --summary -o s23.mst s2.mst r3.mst
"$MSCTL" merge --summary -o tree.mst s01.mst s23.mst
"$MSCTL" report --json --view $SUMMED r?.mst >traces.json
for files in "s0.mst s1.mst s2.mst s3.mst" "s0.mst r1.mst s23.mst" tree.mst; do
	# shellcheck disable=SC2086 # several names
	"$MSCTL" report --json --view $SUMMED $files >sums.json
	check "$files: as the traces" agree traces.json sums.json
done
check_eq "as text too" "$("$MSCTL" report --view $SUMMED r?.mst)" "$("$MSCTL" report --view $SUMMED s?.mst)"
# Anonymous mappings are one object in a summary.
for file in r2 s2; do
	"$MSCTL" report --json --view $SUMMED $file.mst | jq 'del(.objects, .fields, .object_misses)' >$file.json
done
check "a summary of one trace is as the trace" agree r2.json s2.json

check_refusal "another view" 1 "view time needs the traces" "$MSCTL" report --view time tree.mst
check_refusal "a filter" 1 "filter needs the traces" "$MSCTL" report --loads s0.mst r1.mst
check_refusal "another block size" 1 "block needs the traces" "$MSCTL" report --block 4k tree.mst
check_refusal "dump" 1 "give it the traces" "$MSCTL" dump tree.mst
check_refusal "export" 1 "give it the traces" "$MSCTL" export --format dinero -o out tree.mst

# Bad input

ln r0.mst link.mst
head -c -20 r1.mst >cut.mst
head -c -20 s1.mst >cut-sums.mst
cp r1.mst damaged.mst
printf 'XXXXXXXX' | dd of=damaged.mst bs=1 seek=$(($(wc -c <r1.mst) / 2)) conv=notrunc status=none
check_refusal "a file given twice" 1 "link.mst: given twice" "$MSCTL" merge -o out r0.mst link.mst
check_refusal "to report" 1 "r0.mst: given twice" "$MSCTL" report r0.mst r0.mst
check_refusal "OUT among the files" 2 "also among the files" "$MSCTL" merge -o link.mst r1.mst r0.mst
check_refusal "no files" 2 "name the files" "$MSCTL" merge -o out
check_refusal "a missing file" 1 "gone.mst: no such file" "$MSCTL" merge -o out r0.mst gone.mst
check_refusal "a damaged file" 1 "damaged.mst: damaged" "$MSCTL" merge -o out r0.mst damaged.mst
check_refusal "a cut summary" 1 "cut-sums.mst: .*cut short" "$MSCTL" report cut-sums.mst
check_refusal "among others" 1 "cut-sums.mst: .*cut short" "$MSCTL" merge --summary -o out s0.mst cut-sums.mst
check "none of these left a file" test ! -e out
check_refusal "a cut trace is named, and used" 0 "cut.mst: cut short" \
	"$MSCTL" merge --summary -o out r0.mst cut.mst
check_eq "and its rank is marked" '[false,[true,false]]' "$(query '[.complete, [.ranks[].complete]]' out)"

: >empty.mst
check_refusal "an empty file is named, and the rest are used" 0 "empty.mst: empty" \
	"$MSCTL" merge --summary -o out2 empty.mst r0.mst
check_eq "as if it were not there" "$(query . s0.mst)" "$(query . out2)"
check_refusal "alone it is refused" 1 "empty.mst: empty" "$MSCTL" merge -o out3 empty.mst
check_refusal "a merge beside its own trace" 0 "r0.mst: .* as half.mst;.* counts twice" \
	"$MSCTL" report half.mst r0.mst
check_refusal "a summary beside its own" 0 "s1.mst: .* as r1.mst;.* counts twice" \
	"$MSCTL" report r1.mst s1.mst

mkdir many
# shellcheck disable=SC2046 # one name a word
tee $(seq -f many/%g.mst 300) <s0.mst >/dev/null
check_eq "many files need few descriptors" "$(query '300 * .seen.blocks' s0.mst)" \
	"$(ulimit -n 16 && query .seen.blocks many/* 2>/dev/null)"
