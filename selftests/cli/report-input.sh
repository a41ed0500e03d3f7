#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What report and dump say about bad files, odd names and wrong usage.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"
build_make_trace

awk 'BEGIN {
	print "site load 1 f"
	for (i = 0; i < 20; i++)
		print "window 1 1", i, 1, "counted 1 0\n0", 64 * i
	print "totals 1 20 counted"
}' | ./make-trace >good.mst
size=$(stat -c %s good.mst)

: >empty.mst
echo "Dear diary" >text.mst
head -c $((size / 2)) good.mst >cut.mst
cat good.mst good.mst >joined.mst
cp good.mst damaged.mst
printf 'rot' | dd of=damaged.mst bs=1 seek=$((size / 2)) conv=notrunc status=none
# gzip's trailer starts with the same CRC-32 as the header needs.
printf '\211MST\r\n\032\n\2\0\0\0' >header
{ cat header && gzip <header | tail -c 8 | head -c 4; } >newer.mst

for command in report dump; do
	check_refusal "$command: no file" 1 "memsamp.mst: no such file.*record" \
		"$MSCTL" $command
	check_refusal "$command: a folder" 1 "holds [0-9]+ traces, such as.*; name one" \
		"$MSCTL" $command .
	check_refusal "$command: an empty file" 1 "empty.*record again" \
		"$MSCTL" $command empty.mst
	check_refusal "$command: not a trace" 1 "not a memsamp trace, and line 1, .Dear diary.*; name" \
		"$MSCTL" $command text.mst
	check_refusal "$command: a newer version" 1 "newer .*version 2.*upgrade" \
		"$MSCTL" $command newer.mst
	check_refusal "$command: a damaged file" 1 "damaged at byte.*head -c" \
		"$MSCTL" $command damaged.mst
	check_refusal "$command: two files joined" 1 "damaged at byte $size" \
		"$MSCTL" $command joined.mst
	check_refusal "$command: a cut file" 0 "cut short.*record it again" \
		"$MSCTL" $command cut.mst
	check_match "$command: --help has examples" "Examples:" \
		"$("$MSCTL" $command --help)"
	check_match "$command: a full disk fails" "cannot write.*1$" \
		"$("$MSCTL" $command good.mst 2>&1 >/dev/full; echo $?)"
done

partial='(.complete | not) and .seen.loads > 0 and .seen.loads < 20 and
	.accesses.high == null and .accesses.method != "exact"'
check_json "a cut file reports what it holds" "$partial" cut.mst
sound=$("$MSCTL" report damaged.mst 2>&1 | sed 's/.*head -c \([0-9]*\).*/\1/')
head -c "$sound" damaged.mst >mended.mst
check_json "the remedy for damage works" "$partial" mended.mst
head -c 20 good.mst >stump.mst
check_json "a stump knows nothing, and says so" \
	'.source == null and .accesses.value == null and .ratio.actual == null' \
	stump.mst
check_json "the stored file of version 1 reports" '
	.seen.windows == 2 and .seen.unweighted_windows == 1 and .lost.records == 5' \
	"$ROOT/selftests/formats/v1.mst"

while read -r pattern arguments; do
	# shellcheck disable=SC2086 # the arguments are words
	check_refusal "report $arguments" 2 "$pattern" \
		"$MSCTL" report good.mst $arguments
done <<-EOT
	one.of --json --html out.html
	needs.--html --with-source
	no.view --view nonsense
	one.of --json --csv
	power.of.two --block 48
	above.0 --top 0
	thread --tid -3
	later.end --time 3:2
	later.end --time soon
	needs.a.value --view
	unknown.option --colour
EOT

printf '%b\n' 'site load 1 =SUM(1,"2")\033[2J\0377\0302\0233\0342\0200\0256é' \
	"site load 2 $(printf 'long%.0s' {1..200})" \
	"window 1 1 0 1 counted 0 0" "0 64" "0 64" "1 64" | ./make-trace >names.mst
check_json "JSON keeps a name, but for its bad bytes" \
	'.functions[0].name == "=SUM(1,\"2\")\u001b[2J\ufffd\u009b\u202eé"' names.mst
check_match "text shows no control character" '=SUM\(1,"2"\)\?\[2J�\?\?é' \
	"$("$MSCTL" report names.mst)"
check_eq "text shortens long names" "" \
	"$("$MSCTL" report names.mst | grep -v SUM | awk 'length > 100')"
check_eq "an estimate under a filter fits the width" "" \
	"$(printf '%s\n' "site load 1 f" "window 1 1 0 1234567 counted 0 0" "0 64" \
		"window 1 1 9 7654321 counted 0 0" "0 64" | ./make-trace |
		"$MSCTL" report - --loads | awk 'length > 100')"
check_match "CSV holds no formula" $'\n"\'=SUM\\(1,""2""\\)\\?\\[2J' \
	"$("$MSCTL" report names.mst --view functions --csv)"
