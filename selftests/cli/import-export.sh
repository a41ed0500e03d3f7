#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# import and export: round trips, and the files that they must leave alone.

# shellcheck source=foreign/lib.sh
. "$(dirname "$0")/foreign/lib.sh"

awk 'BEGIN { print "window,pid,tid,ip,addr,size,kind,weight"
	for (i = 0; i < 10500; i++)
		printf "%d,7,%d,0x%x,0x%x,%d,%s,2\n", i / 2, i / 100, 1 + i % 4099,
			i * i, i % 3, i % 5 ? "load" : "store" }' >many.csv
check "dump repeats a table of many windows and sites" \
	cmp many.csv <("$MSCTL" dump many.csv)
build_make_trace

# script WEIGHT CONTINUES
script() {
	awk -v weight="$1" -v continues="$2" 'BEGIN {
		print "site load 1 f\nsite store 2 f\nsite load 3 g"
		for (w = 0; w < 6; w++) {
			print "window 7", 7 + w % 2, w, weight, "counted", continues, 0
			for (i = 0; i < 200; i++)
				printf "%d %.0f\n", i % 3, 2 ^ 46 + 8 * (x = (75 * x + 74) % 65537)
		}
	}'
}

# trip FORMAT FILE: makes back.mst.
trip() {
	rm -f out back.mst
	"$MSCTL" export "$2" --format "$1" -o out 2>export.err &&
		"$MSCTL" import out --format "$1" -o back.mst
}

script 1 1 | ./make-trace >memsamp.mst
script 50 0 | ./make-trace >sampled.mst
for kept in drmemtrace:2-7 lackey:4-7 dinero:5,7; do
	format=${kept%:*}
	for file in sampled.mst memsamp.mst; do
		trip "$format" $file
		check_eq "$file comes back from $format" \
			"$(columns "${kept#*:}" $file)" "$(columns "${kept#*:}" back.mst)"
	done
	check_json "whole, and known by its content" \
		".source == \"$format\" and .accesses.high == 1200" out
done

FIGURES='[.seen, .reuse.cold, [.reuse.histogram[].count]]'
for file in memsamp.mst sampled.mst; do
	figures=$("$MSCTL" report --json $file | jq -c "$FIGURES")
	trip drmemtrace $file
	check_json "drmemtrace keeps the gaps of $file" "$FIGURES == $figures" back.mst
	"$MSCTL" dump $file >dump.csv
	check_json "and so does a dump" "$FIGURES == $figures" dump.csv
	check_eq "which dumps as itself" "$(<dump.csv)" "$("$MSCTL" dump dump.csv)"
done
check_json "samples do not come back as a whole run" '.accesses.value == null' back.mst
trip dinero sampled.mst
check_match "or else export warns" "cannot mark the gaps" "$(<export.err)"

printf ' L 00001040,8\n S 00002000,4\n' >two
check_eq "Dinero's text" $'0 1040\n1 2000' "$("$MSCTL" export two --format dinero -o -)"
check_eq "Lackey's text" "$(<two)" "$("$MSCTL" export two --format lackey -o -)"
check "block numbers" cmp <(le 8 65 128) <("$MSCTL" export two --format blocks -o -)
"$MSCTL" export two --format blocks --block 4k -o - |
	"$MSCTL" import - --format blocks --block 4k -o pages.mst
check_eq "come back as their first addresses" "0x1000 0x2000" "$(columns 5 pages.mst)"

"$MSCTL" import "$ROOT/selftests/formats/v1.mst" -o copy.mst
check_eq "import keeps all of a trace of ours" \
	"$("$MSCTL" report --json "$ROOT/selftests/formats/v1.mst")" \
	"$("$MSCTL" report --json copy.mst)"
check_eq "in a private file" 600 "$(stat -c %a copy.mst)"
head -c -3 two >part
check_refusal "a cut file is imported" 0 "cut short" "$MSCTL" import part -o cut.mst
check_json "and stays cut" '(.complete | not) and .seen.accesses == 1' cut.mst

echo " L 0000zzzz,8" | cat two - >wrong
for command in import "export --format lackey"; do
	read -ra words <<<"$command"
	rm -rf kept && mkdir kept && echo precious >kept/file
	check_refusal "$command: wrong input" 1 "line 3" \
		"$MSCTL" "${words[@]}" wrong -o kept/file
	check_eq "leaves the older file, and no other" "file precious" \
		"$(ls -A kept) $(<kept/file)"
	check_refusal "good input moves it aside" 0 "older file is now file.1" \
		"$MSCTL" "${words[@]}" two -o kept/file
	check_eq "unharmed" precious "$(<kept/file.1)"
	check_refusal "a full disk" 1 "No space left" "$MSCTL" "${words[@]}" two -o /dev/full
done

echo "int main(void) { return 0; }" >app.c
"${CC:-gcc}" -g -fPIE -pie -o app app.c
main=0x$(nm app | awk '$3 == "main" { print $1 }')
for base in 0x108000 0x55d0c8e4a000; do
	printf 'I  %08x,1\n S 00001000,8\n' $((base + main)) >at.$base
done
"$MSCTL" import at.0x108000 --binary app -o named.mst
check_json "--binary finds a program where Valgrind puts it" \
	'.functions[0].name == "main" and .lines[0].line == 1' named.mst
check_refusal "asks for any other place" 0 "no instruction.*--load-address" \
	"$MSCTL" import at.0x55d0c8e4a000 --binary app -o unnamed.mst
"$MSCTL" import at.0x55d0c8e4a000 --binary app --load-address 0x55d0c8e4a000 -o moved.mst
check_json "and takes it" '.functions[0].name == "main"' moved.mst

while IFS='|' read -r status pattern arguments; do
	read -ra words <<<"$arguments"
	check_refusal "$arguments" "$status" "$pattern" "$MSCTL" "${words[@]}"
done <<-'END'
	2|one file|import -o new
	2|with -o|import two
	2|no format called 'pdf'|import two -o new --format pdf
	2|10 or 16|import two -o new --radix 8
	2|an address|import two -o new --load-address high
	1|no such file|import absent -o new
	1|line 1.*not a pinatrace record|import two -o new --format pinatrace
	1|not an ELF file|import two -o new --binary app.c
	1|cannot read absent|import two -o new --binary absent
	2|with --format|export -o new
	2|with -o|export --format dinero
	2|not 'csv'|export --format csv -o new
	2|power of two|export --format blocks --block 48 -o new
END
check "none of which made a file" test ! -e new
