#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Reports of points, of time weights, of proxies, and of a model's traces.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"
build_make_trace

cat >points.txt <<-EOT
	site load 1 near
	site load 2 far
	site store 3 far
	window 1 1 0 100 events 0 0
	0 64 4 1
	window 1 1 1 100 events 0 0
	1 128 300 5
	window 1 1 2 100 events 0 0
	1 64 100 4
	window 1 1 3 100 events 0 0
	1 192 0 0
	window 1 1 4 100 events 0 0
	2 256 0 1
EOT
./make-trace <points.txt >points.mst
check_json "points give levels and latency" '
	.levels == { L1: 2, LFB: 0, L2: 0, L3: 1, DRAM: 1, remote: 0 } and
	.latency_total == 404 and .seen.latencies == 3 and
	[.instructions[].latency] == [200, 4, null]' points.mst --view instructions
check_json "of what the filters keep" \
	'.levels.L1 == 1 and .latency_total == 400' points.mst --function far
check_json "events do not estimate accesses" '.accesses.value == null and
	.ratio.actual == null and .data_size.value == null and .reuse.cold == 5 and
	(.functions[0] | .share == 0.8 and .share_of == "events")' points.mst
check_match "text has them too" \
	"L1 2, L3 1, DRAM 1, unknown 1.*404 cycles in 3 samples.*of events.*cannot show reuse" \
	"$("$MSCTL" report points.mst)"
check_match "and so has CSV" $'\nlatency_total,404\n.*\nlevels.DRAM,1\n' \
	"$("$MSCTL" report points.mst --view summary --csv)"
check_match "every view says what its shares are of" "of events.*cycles.* 200" \
	"$("$MSCTL" report points.mst --view instructions)"

cat >classes.txt <<-EOT
	site load 1 f
	constant 2 f
	constant 3 g
	window 1 1 0 100 events 0 0
	0 64
	window 1 1 1 100 events 0 0
	0 64
	window 1 1 2 100 events 0 0
	1 128
	window 1 1 3 100 events 0 0
	2 192
EOT
./make-trace <classes.txt >classes.mst
check_json "points have no class but their source's, and a mix has no shares" '
	[.classes[]] == [null, null, null] and .unclassified == 0.5 and
	[.functions[].classes.constant] == [null, 1] and
	[.instructions[].class] == [null, "constant", "constant"]' \
	classes.mst --view instructions
check_eq "nor does text give any" "" "$("$MSCTL" report classes.mst | grep Patterns)"
check_match "windows say how much they could not class" \
	"Patterns  100.0% constant.*without the 20.0% that" \
	"$(printf 'site load 4 h\nwindow 1 1 4 50 events 0 0\n3 64\n3 256\n' |
		cat classes.txt - | ./make-trace | "$MSCTL" report -)"

./make-trace >joined.mst <<-EOT
	site load 1 f
	window 1 1 0 1 counted 0 0
	0 64
	window 1 1 0 1 counted 1 0
	0 128
	0 64
EOT
check_json "reuse reaches back into a window of one access" \
	'.reuse.cold == 2 and .reuse.histogram[1].count == 1' joined.mst
check_json "other sources leave levels and latency null" \
	'[.levels, .latency_total, .notice] == [null, null, null] and has("levels")' \
	joined.mst

./make-trace >time.mst <<-EOT
	site load 1 slow
	site load 2 fast
	window 1 1 0 3000 ns 0 0
	0 64
	window 1 1 1 500 ns 0 0
	1 64
	1 128
EOT
check_json "weights in time give shares of time, and nothing of accesses" '
	.accesses == { value: null, low: 3, high: null, method: "not counted" } and
	.ratio.actual == null and .reuse.cold_weight == null and
	[.functions[] | [.share, .share_high, .time_share]] ==
		[[null, null, 0.75], [null, null, 0.25]] and
	.functions[0].time_share_low < 0.75' time.mst
for view in summary,functions lines instructions; do
	said=$("$MSCTL" report time.mst --view $view)
	check_match "$view shows them as time" "are of time.* time .*75.0%" "$said"
	check_eq "and in no column of accesses" "" \
		"$(grep -E ' share |share of accesses' <<<"$said")"
done

{
	echo "site load 1 f"
	for _ in {1..100}; do
		printf 'idle 900\nwindow 1 1 0 100 ns 0 0\n0 64\n'
	done
} | ./make-trace >idle.mst
check_json "time with no access is part of the whole" '.seen.windows == 100 and
	.seen.threads == 1 and .time_without_accesses == 0.9 and (.functions[0] |
	.time_share == 0.1 and .time_share_low > 0.02 and .time_share_high == 1)' idle.mst
check_json "but not under a filter of sites" \
	'.time_without_accesses == null and .functions[0].time_share == 1' idle.mst --loads
check_match "and text says how much" "90.0% of the time .* no access" \
	"$("$MSCTL" report idle.mst --view lines)"

./make-trace >proxy.mst <<-EOT
	proxy 2 framed
	site load 2 bare
	window 1 1 0 20 counted 0 0
	0 64
	1 4096
	0 72
	1 4160
	0 80
	1 4224
EOT
check_json "a proxy's loads count for its function, and not as seen" '
	.seen.loads == 6 and .seen.implied_loads == 6 and .ratio.actual == 0.1 and
	.classes.constant == 0.5 and
	(.functions[0] | [.name, .share, .seen]) == ["framed", 0.75, 3] and
	[.instructions[].share] == [0.25, 0.25]' proxy.mst --view instructions

./make-trace model <points.txt >model.mst
for view in summary functions lines instructions reuse functions,lines; do
	for form in "" --json --csv; do
		check_match "--view $view $form names a model" "software model" \
			"$("$MSCTL" report model.mst --view $view ${form:+"$form"})"
	done
done
check_refusal "and so does dump" 0 "software model" "$MSCTL" dump model.mst
