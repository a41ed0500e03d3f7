#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The text formats: clean, as people save them, wrong, and cut.

# shellcheck source=foreign/lib.sh
. "$(dirname "$0")/foreign/lib.sh"

# reads NAME TEXT ACCESSES
reads() {
	printf '%b' "$2" >"$1"
	check_eq "$1" "$3" "$(accesses "$1")"
}

# refuses NAME TEXT PATTERN
refuses() {
	printf '%b' "$2" >"$1"
	check_refusal "$1" 1 "$1: $3" "$MSCTL" report "$1"
}

three() {
	echo "$1,0x7ffc10ab,$2,load $1,0x7ffc10ab,$2,store $3,0x601040,$2,load"
}

reads lackey 'I  004005b6,5\n M 7ffc10ab,8\nI  004005bb,3\n L 00601040,8\n' \
	"$(three 0x4005b6 8 0x4005bb)"
reads dinero '2 4005b6\n0 7ffc10ab\n1 7ffc10ab\n4 0\n2 4005bb\n0 601040\n' \
	"$(three 0x4005b6 0 0x4005bb)"
reads dinero4 'i 4005b6 5\nr 7ffc10ab 10\nw 7ffc10ab 10\ni 4005bb 3\nr 601040 10\n' \
	"$(three 0x4005b6 16 0x4005bb)"
reads pinatrace '0x4005b6: R 0x7ffc10ab\n0x4005b6: W 0x7ffc10ab\n0x4005bb: R 0x601040\n#eof\n' \
	"$(three 0x4005b6 0 0x4005bb)"
reads kinds 'R 0x7ffc10ab\nW 0x7ffc10ab\nR 0x601040\n' "$(three 0x0 0 0x0)"
reads addresses '0x7ffc10ab\n0x601040\n' "0x0,0x7ffc10ab,0,load 0x0,0x601040,0,load"
reads memgaze '0x4005b6 0x7ffc10ab 2 5.001 1\n0x4005bb 0x601040 2 5.002 2\n' \
	"0x4005b6,0x7ffc10ab,0,load 0x4005bb,0x601040,0,load"
"$MSCTL" dump lackey >csv
check_eq csv "$(accesses lackey)" "$(accesses csv)"

while read -r habit command; do
	different=
	for format in lackey dinero dinero4 pinatrace kinds addresses memgaze csv; do
		bash -c "$command" <$format >saved
		[ "$("$MSCTL" report --json saved 2>/dev/null)" = \
			"$("$MSCTL" report --json $format)" ] || different+=" $format"
	done
	check_eq "$habit changes nothing" "" "$different"
done <<-'EOT'
	CRLF sed 's/$/\r/'
	CR tr '\n' '\r'
	a-byte-order-mark printf '\357\273\277'; cat
	UTF-16 iconv -t UTF-16
	blank-lines sed G
	tabs tr ' ,' '\t\t'
	semicolons tr ' ,' ';;'
	upper-case sed -E 's/(0x)?[0-9a-f]{6,}/\U&/g'
	capitals tr a-z A-Z
	no-0x sed 's/0x//g'
	0x sed -E 's/\b[0-9a-f]{6,}/0x&/g'
	no-last-newline head -c -1
	a-title echo 'Trace of run 7, May 2024'; cat
	output sed '1a I found 42'
	a-long-line sed -u 1q; head -c 3000000 /dev/zero | tr '\0' x; echo; cat
EOT

reads unfinished-output 'I  00400000,1\n50%...I  004005b6,5\n L 00601040,8\n' \
	"0x4005b6,0x601040,8,load"
printf '2 4005b6\n2 4005bb\n' >fetches
check_refusal "a trace of fetches alone says so" 0 "no loads or stores" \
	"$MSCTL" report fetches
reads no-instructions ' S 10,1\n L 20,4\n' "0x0,0x10,1,store 0x0,0x20,4,load"
check_json "what a format lacks is null" '.seconds == null and
	(.instructions[0] | [.ip, .size, .class, .offset] | unique) == [null]' \
	addresses --view instructions
reads pin-with-sizes '#\n0x4005b6: W 0x601040  8  0x1\n0x4005b6: R (nil)\n#eof\n' \
	"0x4005b6,0x601040,8,store 0x4005b6,0x0,0,load"
reads kind-last '0x10 W 4\n0x20 R 8\n' "0x0,0x10,4,store 0x0,0x20,8,load"
reads numbers-in-output '0x10\n42\n0x20\n3.14\n10ms\n0x30\n' \
	"0x0,0x10,0,load 0x0,0x20,0,load 0x0,0x30,0,load"
reads not-lackey 'kind,size,addr\nL,8,1f00\n' "0x0,0x1f00,8,load"

refuses bad-lackey ' L 00601040,8\n L 006010zz,8\n' "line 2: 'L 006010zz,8' is not a Lackey"
refuses huge-size ' L 00601040,8\n L 00601040,99999999999\n' "line 2: "
refuses bad-dinero '0 1f\n0 2f\n7 3f\n0 4f\n' "line 3: '7 3f' is not a Dinero"
refuses bad-pin '0x401000: R 0x10\n0x401000: X 0x10\n#eof\n' "line 2: "
refuses too-wide '0x10\n0x12345678123456789\n0x20\n' "line 2: "
refuses bad-memgaze '0x1 0x2 0 1.5 0\n0x1 0x2 0 1.5\n' "line 2: "
check_refusal "endless blank lines are refused" 1 "over 1 MiB of blank lines" \
	"$MSCTL" report <(yes '')
refuses prose 'Dear diary\n' "not a memsamp trace, and line 1"
refuses digits '1000\n1040\n' "line 1: '1000' may be hexadecimal or decimal"
for radix in "10 0x3e8 0x410" "16 0x1000 0x1040"; do
	"$MSCTL" import digits --radix "${radix%% *}" -o - >digits.mst
	check_eq "--radix ${radix%% *} settles that" "${radix#* }" "$(columns 5 digits.mst)"
done
seq 4096 64 8191 >decimal
check_json "many addresses with no letter are decimal" '.seen.blocks == 64' decimal
check_match "which is said" "as decimal" "$(<report.err)"

head -c -4 lackey >cut.lackey
head -n -1 pinatrace >cut.pinatrace
printf '0 %x\n' {70000..70020} | head -c -3 >cut.dinero
head -c -9 csv >cut.csv
printf 'window,addr,weight\n0,0x10,256.5\n0,0x20,25' >cut.weight
head -c -2 csv >cut.weightless
printf '0x1 0x2 0 1.5 15\n0x1 0x2 0 1.5 1' >cut.memgaze
for cut in memgaze:1 weight:1 weightless:2 lackey:2 pinatrace:3 dinero:20 csv:2; do
	check_json "a cut ${cut%:*} file gives what it holds" "(.complete | not) and
		.seen.accesses == ${cut#*:} and .accesses.high == null" "cut.${cut%:*}"
	check_match "and says so" "cut short" "$(<report.err)"
done

cat >sheet <<-'EOT'
	sep=;
	Run 7;;;;
	"Weight";"Kind";"Address";"TID";"Window";"Note"
	1.500,5;Load;0X1000;12,0;0;"two
	lines; and more"
	1.500,5; store ;0x1040;12;0;
	;;;;;
	2.000;R;0x1000;1.234;1;
EOT
check_eq "a spreadsheet's numbers, order and remarks" \
	"0,12,0x1000,load,1500.5 0,12,0x1040,store,1500.5 1,1234,0x1000,load,2000" \
	"$(columns 1,3,5,7,8 sheet)"
check_json "weights make it a sample" \
	'.accesses | .value == 5001 and .method != "exact"' sheet
printf 'window,addr,weight\n0,0x10,\n1,0x10,\n' >unweighted
check_json "empty weights are unknown" \
	'.accesses.value == null and .reuse.cold == 2' unweighted
refuses rounded 'addr,kind\n0x10,load\n1.40737E+14,load\n' "line 3: .*rounded by a spreadsheet"
refuses bad-kind 'addr,kind\n0x10,jump\n' "line 2: kind 'jump' is not load or store"
refuses no-addr 'window,pid,tid,ip,kind\n0,1,1,0x10,load\n' "line 1: .*no column 'addr'"
refuses broken-cell 'window,addr\n0,0x10\n#REF!,0x20\n' "line 3: window '#REF!'"
refuses two-marks 'addr;weight\n0x10;1.234\n' "line 2: weight '1.234' may have"
refuses short-row 'addr,size,kind\n0x10,8\n0x10,8,load\n' "line 2: only 2 of the 3"

mkdir run
cat >run/app.trace <<-EOT
	DSO: <name> <id>
	/opt/my app 0
	TRACE: <IP> <Addrs> <CPU> <time> <sampleID> <DSO_id>
	0x3001 0x1000 30 7.000000000 0 0
	0x3002 0x2000 30 7.500000000 0 0
	0x3003 0x1000 30 9.000000000 1 0
EOT
printf '0x3001 2 0x0 0x1 12 4f0 walk\n3002 90 0xfffffffc 0x1 0x0\n' |
	gzip >run/app.binanlys.gz
echo "CG-LBR :*: main :*: 1" >run/app.callpath
check_json "MemGaze's newer columns, and its side files" '
	[.seen | .loads, .stores, .windows, .implied_loads] == [2, 1, 2, 12] and
	.seconds == 2 and .reuse.cold == 3 and
	[.instructions[] | [.function, .class]] ==
		[["walk", "irregular"], ["[my app]", "constant"], ["[my app]", null]]' \
	run --view instructions,reuse
mkdir -p gaze/out gaze/bin
cp run/app.trace gaze/out
zcat run/app.binanlys.gz >gaze/bin/app.binanlys
while read -r method trace expected; do
	printf '%s\n' "-p 1000" "-m $method" "-l bin/app.binanlys" "-t out/$trace" \
		>gaze/out/memgaze.config
	check_json "memgaze.config with $method and $trace gives $expected" \
		"[.accesses.value, .seen.stores] == $expected" gaze/out
done <<-EOT
	pt-load app.trace [2000,1]
	pt-time app.trace [null,1]
	pt-load other.trace [null,0]
EOT
echo "0x3001 two 0x0 0x1" >run/app.binanlys
check_refusal "a wrong side file is named" 1 "app.binanlys: line 1" \
	"$MSCTL" report run/app.trace
