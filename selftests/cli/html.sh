#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# msctl report --html: the file, its bounds, and the page in a browser.

# shellcheck source=html/lib.sh
. "$(dirname "$0")/html/lib.sh"

build_make_trace

# two_phases WEIGHT: fill writes a low array; then scan reads a high one three
# times as often as probe jumps about in the low one.
two_phases() {
	awk -v weight="$1" 'BEGIN {
		print "site store 10 fill\nsite load 20 scan\nsite load 30 probe"
		for (ms = 1; ms <= 128; ms++) {
			print "window 1 1", ms, weight, "counted", (weight == 1 && ms > 1), 0
			for (i = 0; i < 200 && ms <= 64; i++)
				print 0, 1048576 + 8 * filled++
			for (i = 0; i < 400 && ms > 64; i++)
				if (i % 4)
					print 1, 1073741824 + 8 * scanned++
				else
					print 2, 1048576 + 8 * ((seed = seed * 75 % 65537 + 1) % 12800)
		}
		print "totals 1", 38400 * weight, "counted"
	}' | ./make-trace
}

# Thousands of long names that each need escaping, on more pages than are kept apart.
crowded() {
	awk 'BEGIN {
		name = sprintf("%2000s", "")
		gsub(/ /, "<", name)
		for (site = 0; site < 1500; site++)
			print "site load", site + 1, (site ? name site : "hot")
		for (ms = 1; ms <= 100; ms++) {
			print "window 1 1", ms, 1, "counted", (ms > 1), 0
			for (i = 0; i < 3000; i++)
				print (i % 2 ? (i + 1) / 2 % 1499 + 1 : 0), 4096 * (seed = seed * 75 % 65537 + 1)
		}
	}' | ./make-trace
}

two_phases 1 >known.mst
two_phases 100 >sampled.mst
crowded >crowded.mst
./make-trace </dev/null >empty.mst
printf '%b\n' 'site load 1 </script><script>console.log(1)</script>' \
	'site load 2 <!--<script>' 'site load 3 <img src=x>' 'site load 4 bad\xff' \
	'window 1 1 1 1 counted 0 0' '0 '{8,16,24,32} '1 '{8,16,24} '2 '{8,16} '3 8' |
	./make-trace >names.mst
{
	printf 'site load %s\n' '1 near' '2 far'
	for ms in {1..40}; do
		echo "window 1 1 $ms 1000 counted 0 0"
		echo "$((ms % 2)) $((ms * 4096)) $((ms % 2 ? 200 : 4)) $((ms % 2 ? 5 : 1))"
	done
} | ./make-trace >points.mst
printf '%s\n' 'site load 1 slow' 'window 1 1 1 500 ns 0 0' '0 64' '0 128' 'idle 100' |
	./make-trace >timed.mst
awk 'BEGIN {
	print "site store 1 count"
	for (ms = 1; ms <= 40; ms++) {
		print "window 1", ms % 2 + 1, int((ms + 1) / 2), 1, "counted", (ms > 2), 0
		for (i = 0; i < 500; i++)
			print 0, 4096 + ms % 2 * 8
	}
}' | SHOWS_STORES=1 ./make-trace >shared.mst
printf '0 %x\n' {4096..8192..8} >foreign.mst

for trace in known sampled crowded empty names points timed shared foreign; do
	check "a page of $trace.mst" "$MSCTL" report $trace.mst --html $trace.html
done
check "a page of one view" "$MSCTL" report known.mst --view mrc --html view.html
check "a page of one object" "$MSCTL" report known.mst --html filtered.html \
	--object "$(page_data known.html | jq -r '.objects[0].name')"
check "a page of two traces" "$MSCTL" report known.mst sampled.mst --html two.html
"$MSCTL" merge --summary -o summary.mst known.mst sampled.mst 2>merge.err
check "a page of a summary" "$MSCTL" report summary.mst --html summary.html
check_eq "from stdin to stdout" "$(page_data known.html | jq -c .functions)" \
	"$("$MSCTL" report - --html - <known.mst | page_data - | jq -c .functions)"
check "D3 comes with its notice" grep -q 'Redistribution and use' known.html

check "a crowded trace stays under 10 MB" test "$(stat -c %s crowded.html)" -lt 10000000
check_eq "its slices lose no access, and keep the hot function's" '[300000,150000]' \
	"$(page_data crowded.html | jq -c '.slices | (.sites | map(.function) | index("hot")) as $hot |
		[.cells, (.cells | map(select(.site == $hot))) | map(.weight) | add]')"
check_eq "long names stay different" true \
	"$(page_data crowded.html | jq '.functions | map(.name) | length > 1 and (unique | length) == length')"

cp known.mst before.mst
check_refusal "the page does not replace its trace" 1 'is a trace' \
	"$MSCTL" report foreign.mst --html ./foreign.mst
check_refusal "nor another" 1 'is a trace' "$MSCTL" report sampled.mst --html known.mst
check "which is left as it was" cmp known.mst before.mst
check_refusal "a folder that is missing" 1 'cannot write.*--html' \
	"$MSCTL" report known.mst --html nowhere/page.html
cp known.html before.html
check_refusal "a full disk" 1 'cannot write' \
	bash -c 'ulimit -f 64; exec "$@"' - "$MSCTL" report known.mst --html known.html
check "leaves the older page" cmp known.html before.html
check_eq "and no draft" '' "$(find . -name '.memsamp-*')"

printf '%s\n' 'int *p;' '*p = 1; /* <b>hot</b> */' '' '' '' '/* far away */' >app.c
printf '%s\n' 'site store 2 main' 'window 1 1 1 1 counted 0 0' '0 64' |
	SOURCE_FILE=$TMP/app.c ./make-trace >source.mst
"$MSCTL" report source.mst --html plain.html
"$MSCTL" report source.mst --html source.html --with-source
check_eq "no source text unless asked for" 0 "$(grep -c 'hot.u003c/b' plain.html)"
check_eq "and then only near hot lines" '[1,2,3,4,5]' \
	"$(page_data source.html | jq -c '.excerpts | map(.line)')"

check_in_browser "$ROOT/selftests/cli/html/report.js" \
	{crowded,empty,timed,foreign,view,filtered,summary}.html
