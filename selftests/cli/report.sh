#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The figures of report and dump, on traces whose contents are known.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"
build_make_trace

echo "totals 1 0 counted" | ./make-trace >0.mst
printf '%s\n' "site load 1 f" "window 1 1 0 1 counted 0 1" "0 4096" >one
./make-trace <one >1.mst
echo "0 4100" | cat one - | ./make-trace >2.mst
for n in 0 1 2; do
	check_json "a trace of $n accesses adds up" "
		.accesses == { value: $n, low: $n, high: $n, method: \"exact\" }
		and .seen.loads == $n and .data_size.value == 64 * ([$n, 1] | min)
		and .reuse.cold + ([.reuse.histogram[].count] | add) == $n
		and (.functions | length) == ([$n, 1] | min)" $n.mst
	check_match "and reads sensibly" "Accesses +$n \(exact\)" \
		"$("$MSCTL" report $n.mst)"
	check_eq "with no broken number" "" \
		"$({ "$MSCTL" report $n.mst && "$MSCTL" report --csv $n.mst; } |
			grep -Ew 'nan|inf|\(null\)')"
done

# Thread 1 sweeps twice with a stride of 24 and keeps a sum; thread 2 probes.
awk 'BEGIN {
	print "site load 10 sweep\nsite store 11 sweep\nsite load 20 probe(int)"
	for (pass = 0; pass < 2; pass++) {
		print "window 1 1", 10 * pass, 1, "counted", pass, 0
		for (i = 0; i < 750; i++)
			print 0, 65536 + 24 * i "\n" 1, 64
		print "window 1 2", 10 * pass + 5, 1, "counted", pass, 0
		for (i = 0; i < 500; i++)
			print 2, 65536 + 8 * ((x = (75 * x + 74) % 65537) % 4000)
	}
	print "totals 1 3000 counted\ntotals 2 1000 counted"
}' | tee full.txt | ./make-trace >memsamp.mst

distinct() {
	awk -v size="$1" '/^[0-9]/ && !seen[int($2 / size)]++' full.txt | wc -l
}

check_json "a full trace gives exact totals" "
	.schema == 1 and .source == \"script\" and .complete and .unseen == {}
	and (.seen | [.loads, .stores, .windows, .threads, .blocks]) ==
		[2500, 1500, 4, 2, $(distinct 64)]
	and .ratio == { requested: null, actual: 1 }
	and .lost == { records: 0, windows: 0 }
	and (.data_size | [.low, .high, .method]) ==
		[64 * $(distinct 64), 64 * $(distinct 64), \"exact\"]"
check_json "and exact shares and classes" '[.functions[] |
	[.name, .share, .share_low, .share_high, .time_share, .classes[]]] == [
	["sweep", 0.75, 0.75, 0.75, null, 0.5, 0.5, 0],
	["probe(int)", 0.25, 0.25, 0.25, null, 0, 0, 1]]'
check_json "lines have their class and stride" '
	[.lines[] | [.line, .class, .stride]] ==
	[[10, "strided", 24], [11, "constant", null], [20, "irregular", null]]'
check_json "so have instructions" '.instructions[0] | [.ip, .function, .line,
	.class, .stride, .share, .latency] ==
	["0x1000", "sweep", 10, "strided", 24, 0.375, null]' --view instructions
check_json "--block changes the unit" ".seen.blocks == $(distinct 4096)" \
	--block 4k
check_json "--top shortens the lists" '.lines | length == 1' --top 1
check_json "--tid keeps a thread" \
	'.accesses.high == 1000 and .seen.threads == 1' --tid 2
check_json "--function keeps a function, without its arguments" \
	'.accesses.high == 1000 and .functions[0].share == 1' --function probe
check_json "--stores keeps stores" \
	'.seen.loads == 0 and .accesses.value == 1500 and .reuse.cold == 1' --stores
check_json "--time keeps the windows that start in it" \
	'.seen.windows == 2 and .accesses.low == 2000' --time 5ms:0.015
check_match "a filter that keeps nothing says so" "no access passes" \
	"$("$MSCTL" report --function absent 2>&1 >/dev/null)"

# The histogram by a list that is searched, from what dump prints.
plain_histogram() {
	"$MSCTL" dump | tail -n +2 | while IFS=, read -r _ _ tid _ addr _; do
		echo "$tid $((addr / 64))"
	done | awk '{
		for (at = depth[$1]; at > 0 && stack[$1, at] != $2; at--)
			;
		distance = depth[$1] - at
		for (from = 64; 2 * from <= distance; from *= 2)
			;
		count[!at ? "cold" : distance < 64 ? distance : from]++
		if (!at)
			at = ++depth[$1]
		for (; at < depth[$1]; at++)
			stack[$1, at] = stack[$1, at + 1]
		stack[$1, at] = $2
	} END { for (bin in count) print bin, count[bin] }' | sort
}
check_eq "reuse equals a plain stack for each thread" "$(plain_histogram)" \
	"$("$MSCTL" report --view reuse --csv |
		awk -F, 'NR > 1 && $3 { print $1 == "" ? "cold" : $1, $3 }' | sort)"
check_eq "dump prints each access" "window,pid,tid,ip,addr,size,kind,weight
0,1,1,0x1000,0x10000,8,load,1
0,1,1,0x1001,0x40,8,store,1" "$("$MSCTL" dump | head -n 3)"
check_eq "a trace can come through a pipe" "$("$MSCTL" report)" \
	"$("$MSCTL" report - < <(cat memsamp.mst))"
check_match "the first report shows it all" \
	"4,000 \(exact\).*sweep +75.0%.*app.c:10 .*strided +24.*first use" \
	"$("$MSCTL" report)"
check_eq "on a screen of 80 by 40" "" \
	"$("$MSCTL" report | awk 'length > 80 || NR > 40')"
check_match "several views make one CSV table" \
	$'^key,value\n.*\nseen.loads,2500\n.*\nfunctions.0.share,0.75\n' \
	"$("$MSCTL" report --csv)"

./make-trace >gaps.mst <<-EOT
	site load 1 f
	window 1 1 0 10 counted 0 3
	0 64
	0 64
	window 1 1 1 30 counted 0 0
	0 64
	window 2 1 2 30 counted 1 0
	0 64
	totals 1 90 counted
EOT
check_json "reuse crosses no gap and no address space" '
	.reuse.cold == 3 and .seen.blocks == 2 and
	.reuse.histogram[0] == { from: 0, to: 0, count: 1, weight: 10 }' gaps.mst
check_json "counted totals are exact, but a few windows only bound the data" '
	.accesses.method == "exact" and .ratio.actual == 4 / 90 and
	.data_size.value == null and .data_size.low == 128 and
	.data_size.high == 64 * 88 and .functions[0].share_low < 0.5 and
	.cut_windows.syscall.count == 1' gaps.mst

echo "unseen 6 3 2000000000" | cat full.txt - | ./make-trace >jit.mst
check_json "unseen code makes totals lower bounds" '
	(.unseen.jit | .count == 3 and .seconds == 2) and .accesses.low == 4000 and
	all(.accesses, .data_size; .high == null and .method != "exact")' jit.mst
check_match "and is named" "at least 4,000.*Not seen +JIT.*3 times, for 2 s" \
	"$("$MSCTL" report jit.mst)"

awk 'BEGIN {
	print "site load 1 fast\nsite load 2 slow"
	for (i = 0; i < 200; i++)
		print "window 1 1", i, i % 2 ? 1000 : 9000, "timed 0 0\n" i % 2, 64
	print "totals 1 1000000 timed"
}' | ./make-trace >timed.mst
check_json "timed windows give wide estimates and shares of time" '
	(.accesses | .value == 1e6 and .low < 6e5 and .high > 2e6) and
	(.functions[0] | .share == 0.9 and .share_low < 0.8 and .time_share == 0.5)' \
	timed.mst
check_match "which do not read as counts" "Accesses +about 1 million, between" \
	"$("$MSCTL" report timed.mst)"
