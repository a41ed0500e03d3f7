#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# msctl diff on real recordings: noise, real changes, and rebuilds.

# shellcheck source=html/lib.sh
. "$(dirname "$0")/html/lib.sh"

needs_burst
source=$WORKLOADS/diff/grid.c
# One line down, each allocation is where the next one was.
{ echo && cat "$source"; } >moved.c
mkdir other
"${CC:-gcc}" -O2 -g -o grid "$source" &&
	"${CC:-gcc}" -O1 -g -DREBUILT -o other/rebuilt moved.c &&
	"${CC:-gcc}" -O1 -fno-inline -s -o bare "$source" && cp bare other/renamed || exit 1
list_line=$(grep -n 'list = calloc' "$source" | cut -d: -f1)

# record NAME ARGUMENT...
record() {
	"$MSCTL" record --source burst -o "$1" "${@:2}" >/dev/null 2>record.log ||
		{ cat record.log && exit 1; }
}

# compared STATUS FILTER ARGUMENT...
compared() {
	"$MSCTL" diff --json "${@:3}" >diff.json
	[ $? = "$1" ] && holds "$2"
}

# holds FILTER: of the last comparison.
holds() {
	# shellcheck disable=SC2016 # The dollars are jq's.
	jq_true '
		def near($to; $by): (. - $to | fabs) < $by;
		def real: .verdict == "more" or .verdict == "less";
		def misses($cache): select(.measure == "misses" and .cache == $cache);
		'"$1" diff.json || { jq -c '.rules[], (.totals[], .functions[], .objects[] |
			select(.verdict == "more" or .verdict == "less"))' diff.json && false; }
}

is_alike() {
	compared 0 '.changed == false and (.functions | length) > 0' "$@"
}

seq 4000 | rev >numbers
for seed in 1 2 3; do
	record "sparse$seed" --seed $seed --ratio 1/10 -- ./grid rows 29
done
for seed in 1 2; do
	record "full$seed" --mode full -- ls -l "$WORKLOADS"
	record "sort$seed" --seed $seed --ratio 1/4 --window 512 -- sort --parallel=1 numbers
done
record rows --seed 1 -- ./grid rows 29
record longer --seed 2 -- ./grid rows 38
record columns --seed 3 --ratio 1/10 -- other/rebuilt columns 29
record bare.mst --seed 1 --ratio 1/10 -- ./bare rows 29
record renamed.mst --seed 2 --ratio 1/10 -- other/renamed rows 29

rule='misses@1MiB>10%'
check "two seeds show no change, and meet no rule" is_alike sparse1 sparse2 --fail-on "$rule"
check "nor two runs of sort" is_alike sort1 sort2 --cache 1M
check "nor two full traces" is_alike full1 full2 --strict --fail-on "$rule"
check "nor a stripped program under another name" is_alike bare.mst renamed.mst --cache 1M
check "nor two filtered runs" is_alike sparse3 sparse2 --cache 1M --function sweep --loads
check "the filters apply to both" holds '[.functions[].name] | unique == ["sweep"]'

# No seed fixes when timed windows fall, so a pair may differ by chance.
timed_runs_agree() {
	local try run
	for try in 1 2 3; do
		for run in a b; do
			record timed$try$run --mode timed --ratio 1/50 -- ./grid rows 3000
		done
		compared 0 '.totals[] | select(.measure == "miss_ratio" and .cache == "1 MiB") |
			.verdict == "noise"' timed${try}a timed${try}b --cache 1M && return
	done
	return 1
}
check "timed runs agree in their miss ratio" timed_runs_agree

# shellcheck disable=SC2016 # the dollars are jq's
{
	check "30% more misses are found from default recordings" compared 3 '
		.totals[] | misses("1 MiB") | .verdict == "more" and (.change | near(0.29; 0.05))' \
		rows longer --cache 1M --fail-on "$rule" --fail-on 'misses@1M>60%' \
		--fail-on 'accesses>10% in function sweep' --fail-on 'accesses>25% in function sum_grid' \
		--fail-on "accesses>10% in object grid.c:$list_line" --fail-on 'misses@1M>29%'
	check "each rule is judged by itself" holds \
		'[.rules[].outcome] == ["met", "passed", "met", "passed", "met", "unsure"]'
	check "only the function that did it has changed" holds \
		'[.functions[] | select(real).name] | unique == ["sweep"]'

	check "column order misses 8 times as often, in another build" compared 0 '
		.functions[] | select(.name == "sum_grid") | misses("32 KiB") |
		.verdict == "more" and (.change | near(7; 2))' sparse1 columns --cache 32k
	check "allocation sites are matched though their lines have moved" holds '
		[.objects[] | select(.measure == "data_size" and (.name | startswith("main (grid")))] |
		length == 2 and all(.difference == 0 and (.name_in_b | startswith("main (moved")))'
	check "what is new is only in B" holds '
		[.functions[], .objects[] | select(.only_in == "b").name] |
		any(. == "fill") and any(startswith("main (moved"))'
}

"$MSCTL" merge --summary -o rows.sum sparse1 2>/dev/null &&
	"$MSCTL" merge --summary -o columns.sum columns 2>/dev/null || exit 1
check "summaries are compared by their bounds" compared 0 '
	.totals[0].verdict == "more" and any(.functions[]; .name == "fill" and .only_in == "b")' \
	rows.sum columns.sum
check_refusal "but take no filter" 1 "holds only sums" "$MSCTL" diff rows rows.sum --loads

"$MSCTL" diff sparse1 columns --cache 32k --html diff.html
check_in_browser "$ROOT/selftests/cli/diff/page.js"
