#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The metrics and time views, on programs and traces whose behaviour is known.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"
build_make_trace

# script STAGES WEIGHT: 60 windows of 512 accesses for each letter. s sweeps, g
# gathers from a large table and t from a tiny one; r is s or g, at random.
script() {
	awk -v stages="$1" -v weight="$2" 'function random() {
		return state = (state * 48271 + 1) % 2147483647
	}
	BEGIN {
		print "site load 1 sweep\nsite load 2 gather"
		for (window = 0; window < 60 * length(stages); window++) {
			stage = substr(stages, int(window / 60) + 1, 1)
			if (stage == "r")
				stage = random() % 7 < 2 ? "s" : "g"
			print "window 1 1", 1 + 3 * window, weight, "counted", weight == 1, 0
			for (i = 0; i < 512; i++)
				if (stage == "s")
					print 0, 8 * swept++
				else
					print 1, 8 * (random() % (stage == "t" ? 64 : 1e6))
		}
	}' | ./make-trace
}

fits() {
	! "$MSCTL" report "$@" | grep -E '.{101}|\<(nan|inf)\>|\(null\)'
}

script sgst 1 >full.mst
script sgst 100 >sampled.mst
script rrrr 100 >noise.mst
for trace in full.mst sampled.mst; do
	check_json "$trace has its four phases, with their functions" '
		[.time.phases[] | .kind, .function] ==
			["A", "sweep", "B", "gather", "A", "sweep", "C", "gather"]
		and all(.time.phases[]; (.windows - 60 | fabs) <= 1)
		and ([.time.functions[] | select(.portion > 0.95).phase] == [1, 2, 3, 4])' \
		--view time $trace
	for i in 0 1 2 3; do
		phase=$(jq -c ".time.phases[$i]" report.json)
		check_eq "--time keeps exactly phase $((i + 1))" \
			"$(jq -c '[.windows, .seen, .blocks.all]' <<<"$phase")" \
			"$("$MSCTL" report --json --time "$(jq -r .time <<<"$phase")" $trace |
				jq -c '.seen | [.windows, .accesses, .blocks]')"
	done
	check "its text fits" fits --view functions,lines,metrics,time \
		--by function,line,object,thread,interval $trace
done
# Two processes run one program in turn, and each has its own site for a load.
awk 'BEGIN {
	print "site load 1 sweep\nagain"
	for (window = 0; window < 120; window++) {
		process = int(window / 60)
		print "window", 1 + process, 1 + process, 1 + 3 * window, 1, "counted 1 0"
		for (i = 0; i < 512; i++)
			print process, 8 * swept++
	}
}' | ./make-trace >twice.mst
check_json "another process with the same code is no phase" '.time.phases | length == 1' \
	--view time twice.mst
check_json "random changes are no phases" '.time.phases | length == 1' \
	--view time noise.mst
check_json "--time zooms in, down to single windows" '
	[.time.intervals[] | select(.leaf) | .windows] == [1, 1, 1, 1]
	and (.time.intervals[0] | .from >= 0.01 and .to <= 0.02)' \
	--view time --time 10ms:20ms full.mst
check_json "--depth sets how far the tree goes" \
	'[.time.intervals[].depth] == [0, 1, 1]' --view time --depth 1 full.mst

# shellcheck disable=SC2016 # these variables are jq's
check_json "a sweep uses its lines, and a gather an eighth of them" '
	(.metrics.functions | map({ (.name): . }) | add) as { $sweep, $gather } |
	$sweep.line_use == 1 and $sweep.span_growth.all == 0.125 and
	($gather.line_use - 0.125 | fabs) < 0.01 and .metrics.blind_spot == null' \
	--view metrics --time :0.36 full.mst
check_json "samples state their blind spot, and give no exact footprint" '
	.metrics.blind_spot.windows == { accesses: 511, distance: 511, bytes: 32768 }
	and .metrics.run.footprint.method != "exact"' --view metrics sampled.mst
check_json "functions and lines have the main metrics when they are named" '
	all(.functions[], .lines[]; .footprint.value > 0 and .span_growth.all > 0
		and .distance.mean >= 0 and .line_use > 0)' --view functions,lines full.mst
check_json "and the default report does not pay for them" \
	'all(.functions[]; .footprint.value == null)' full.mst
check_eq "CSV is one table of all parts" "kind run function function thread" \
	"$("$MSCTL" report --csv --view metrics --by function,thread full.mst |
		cut -d , -f 1 | xargs)"
check_refusal "--by takes only known parts" 2 "one or more of run, function" \
	"$MSCTL" report --view metrics --by function,cpu full.mst
check_refusal "--depth takes only a number" 2 "number of halvings" \
	"$MSCTL" report --view time --depth -1 full.mst

# Windows of 300: the last 44 accesses of each would raise the growth.
awk 'BEGIN {
	print "site load 1 f"
	for (window = 0; window < 40; window++) {
		print "window 1 1", window, 50, "counted", 0, 0
		for (i = 0; i < 300; i++)
			print 0, 64 * (i % 32)
	}
}' | ./make-trace >cut.mst
check_json "a span that a gap cuts short does not count" \
	'.metrics.run.span_growth.all == 32 / 256' --view metrics cut.mst

# Each window meets one burst of each site. Only between bursts does the first
# move, and the second step back.
awk 'BEGIN {
	print "site load 1 stay\nsite load 2 pair\nsite load 3 fill"
	for (window = 0; window < 40; window++) {
		print "window 1 1", window, 50, "counted", 0, 0
		at = 64 * (window * window % 41)
		print 0, at "\n" 0, at "\n" 0, at "\n" 1, 4096 "\n" 1, 4104
		for (i = 0; i < 300; i++)
			print 2, 8 * (15000 * window + i)
	}
}' | ./make-trace >bursts.mst
check_json "sites that run in bursts get the class that a full trace gives" \
	'[.lines[].class] == ["strided", "irregular", "irregular"]' --view lines bursts.mst

awk 'BEGIN {
	print "site load 1 f"
	for (i = 0; i < 100; i++)
		print "window 1 1", i, 1000, "events", 0, 0 "\n" 0, 64 * (i * i % 17)
}' | ./make-trace >points.mst
check_json "single samples have blocks, but no reuse, growth or line use" '
	all(.metrics.run, .time.phases[]; .blocks.all == 9 and .accesses == null
		and [.span_growth.all, .distance.mean, .line_use, .blocks.strided] ==
			[null, null, null, null]) and .time.lengths == []' \
	--view metrics,time points.mst
check_match "and the text names a source that has them" "--source burst" \
	"$("$MSCTL" report --view metrics points.mst)"
echo "totals 1 0 counted" | ./make-trace >empty.mst
check "an empty trace reads sensibly" fits --view metrics,time --by interval empty.mst

is_x86 || {
	skip "real programs" "burst needs x86-64"
	exit
}
"${CC:-gcc}" -O1 -g -o stages "$WORKLOADS/metrics/stages.c" || exit 1

# record_stages STAGES OPTION...
record_stages() {
	rm -f run.mst
	"$MSCTL" record --source burst -o run.mst "${@:2}" -- ./stages "$1" 2>record.log
}

for options in "--mode full" "--mode counted --ratio 1/100 --window 256"; do
	# shellcheck disable=SC2086
	record_stages ww $options
	check_json "a loop over 500 words has a footprint of 500 words with $options" '
		.metrics.lines[0] | .function == "loop" and .footprint.value == 8 * 500' \
		--view metrics --by line --block 8 run.mst
done

# A Lackey trace has no times, so these phases do not depend on the machine's load.
for stages in sgws:ABCA m:A; do
	record_stages "${stages%:*}" --mode full
	"$MSCTL" export run.mst --format lackey -o run.txt 2>export.log
	check_json "the stages ${stages%:*} of a program give the phases ${stages#*:}" "
		([.time.phases[].kind] | add) == \"${stages#*:}\" and
		(.time.phases | length) as \$count |
		all(.time.phases[]; .time == null and (.portion - 1 / \$count | fabs) < 0.05)" \
		--view time run.txt
	rm run.txt
done
