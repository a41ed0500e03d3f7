#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The binary formats, and what a trace of any format may be packed in.

# shellcheck source=foreign/lib.sh
. "$(dirname "$0")/foreign/lib.sh"

# thread TID FILE_TYPE RECORD...: a whole file.
thread() {
	records 25,0,7 "28,9,$2" "22,4,$1" 24,4,100 "${@:3}" "23,4,$1" 26,0,0
}

body=("10,4,0x1000" "0,8,0x500" "2,1,0x900" "17,2,0x0203" "1,4,0x540" "28,99,1"
	"47,4,0" "48,2,0x2000" "0,16,0x500" "60,0,0")
expected="0x1000,0x500,8,load 0x1007,0x540,4,store 0x2000,0x500,16,load"
thread 101 0x40 "${body[@]}" >x86-64
thread 101 0x08 "${body[@]}" >aarch64
WIDTH=4 thread 101 0x20 "${body[@]}" >i386
records "${body[@]:0:9}" 10,1,0x3000 10,1,0x3001 >headerless
for file in x86-64 aarch64 i386 headerless; do
	check_eq "$file: bundles count, and prefetches do not" "$expected" \
		"$(accesses $file)"
	check_json "and it is exact" '.accesses.method == "exact"' $file
done

records 25,0,1 22,4,1 24,4,9 10,1,0x10 22,4,2 24,4,9 10,1,0x20 0,1,64 \
	22,4,1 0,1,64 22,4,2 0,1,64 26,0,0 >interleaved
check_eq "each thread has its own instruction" "9,2,0x20 9,1,0x10 9,2,0x20" \
	"$(columns 2-4 interleaved)"
check_json "and its own reuse" '.reuse.cold == 2 and .seen.blocks == 1' interleaved

thread 101 0x140 "${body[@]}" >filtered
thread 101 0x40 28,14,0 10,1,1 0,1,64 28,14,1 0,1,64 >windows
for file in filtered windows; do
	check_json "$file: not a whole run" \
		'.accesses.value == null and .ratio.actual == null' $file
done
check_json "no reuse spans tracing windows" '.reuse.cold == 2' windows
thread 101 0x44 10,1,1 >fetches
check_refusal "instructions alone" 1 "no data accesses" "$MSCTL" report fetches
thread 101 0x40 4660,1,1 >damaged
check_refusal "a wild type" 1 "damaged at byte 48" "$MSCTL" report damaged
for bytes in 12 29; do
	head -c -$bytes x86-64 >part
	check_json "less $bytes bytes, it is cut" \
		'(.complete | not) and .seen.accesses == 3' part
done

mkdir -p app.dir/trace app.dir/raw empty
gzip <x86-64 >app.dir/trace/app.101.trace.gz
thread 102 0x40 "${body[@]}" >app.dir/trace/app.102.trace
le 8 1 2 3 4 | gzip >app.dir/trace/serial_schedule.bin.gz
echo 0x1234 >app.dir/notes
both='.complete and [.seen | .accesses, .threads, .blocks] == [6, 2, 2]'
check_json "a folder of threads" "$both" app.dir/trace
check_json "the folder above it" "$both" app.dir
: >app.dir/trace/app.103.trace.gz
check_json "with a thread's file empty, it is not whole" '.complete | not' app.dir
rm app.dir/trace/app.103.trace.gz
check_refusal "a folder with no trace" 1 "holds no trace" "$MSCTL" report empty

# name TABLE ID TEXT
name() {
	printf '%-24s' "$1" | tr ' ' '\0'
	le 2 "$2"
	printf '%-94s' "$3" | tr ' ' '\0'
}

# warp IS_LOAD IS_STORE LINE IP LANES: the other lanes are idle.
warp() {
	local lane
	le 4 0 0 0 0 0 0 0 0 "$1" "$2" 4 "$3"
	le 8 "$4"
	for lane in {0..31}; do
		le 8 $((lane < $5 ? 0x7000 + 64 * lane : 0))
	done
}

{
	name ID_TO_OPCODE 0 LDG.E
	name ID_TO_LINE 0 /src/kernel.cu:17
	warp 1 0 0 0x80 32
	warp 0 1 -1 0x90 5
} >gpu.body
le 8 3 2 2 | cat - gpu.body >gpu
check_json "NVBit's warps" '.source == "nvbit" and .accesses.method == "exact" and
	[.seen | .loads, .stores, .blocks] == [32, 5, 32] and
	[.lines[] | [.place, .stride]] == [["kernel.cu:17", 64], ["0x90", 64]]' gpu
le 8 3 2 $((1 << 60)) | cat - gpu.body >gpu
check_refusal "fewer than promised" 0 "cut short after 2 of" "$MSCTL" report gpu
le 8 3 $((1 << 60)) 2 | cat - gpu.body >gpu
check_refusal "a wild count of names" 1 "at most" "$MSCTL" report gpu

awk 'BEGIN { for (i = 0; i < 100000; i++)
	printf " L %08x,8\n", 64 * ((x = (75 * x + 74) % 65537) + 65537 * i) % 2147483648 }' >long
"$MSCTL" import long -o long.mst
whole=$("$MSCTL" dump long | cksum)
for pack in cat gzip "zstd -q" "xz -0" "zip -q"; do
	if ! have "${pack% *}"; then
		skip "$pack" "it is not installed"
		continue
	fi
	for file in long.mst long; do
		$pack <$file >packed
		check_eq "$file through $pack, from a file and a pipe" "$whole $whole" \
			"$("$MSCTL" dump packed | cksum) $("$MSCTL" dump - < <(cat packed) | cksum)"
	done
	size=$(stat -c %s packed)
	head -c $((size / 2 + 7)) packed >part
	check_json "half of that gives what it holds" \
		'(.complete | not) and .seen.loads > 30000 and .seen.loads < 60000' part
	[ "$pack" != cat ] || continue
	printf 'rot, rot' | dd of=packed bs=1 seek=$((size / 2)) conv=notrunc status=none
	check_refusal "and damage is refused" 1 "packed: .*; " "$MSCTL" report packed
done
{ head -n 500 long | gzip && tail -n +501 long | gzip; } >joined.gz
check_eq "gzip files that were joined" "$whole" "$("$MSCTL" dump joined.gz | cksum)"
head -n 200 long | gzip | head -c -100 >small.gz
check_json "a small cut gzip file gives what it holds" \
	'(.complete | not) and .seen.loads > 150' small.gz
{ gzip <long | head -c -8 && le 8 0; } >sum.gz
check_refusal "gzip's sum is checked" 1 "gzip cannot unpack" "$MSCTL" report sum.gz
gzip <x86-64 | gzip | gzip | gzip | gzip >onion
check_refusal "five layers are too many" 1 "more than 4 times" "$MSCTL" report onion
tar -cf app.tar app.dir
check_refusal "a tar file" 1 "unpack it" "$MSCTL" report app.tar

if have zip; then
	head -c 60 x86-64 >chunk.0000
	tail -c +61 x86-64 >chunk.0001
	zip -q chunks.zip chunk.*
	check_eq "a zip file of chunks" "$expected" "$(accesses chunks.zip)"
	zip -qr app.zip app.dir
	check_json "a zip file of a folder" "$both" app.zip
	zip -q two.zip long x86-64
	check_refusal "a zip file of two traces" 1 "holds 2 traces" "$MSCTL" report two.zip
else
	skip "zip files of several" "zip is not installed"
fi

check "150 MB of text is read in 40 MB of memory" bash -c "
	ulimit -d 40000
	yes ' L 00601040,8' | head -n 11000000 | '$MSCTL' report - | grep 11,000,000"

# 64 events, which all point at the same 131,072 ids.
{ le 4 1 64 && le 8 2 1 15 0 0 0 0 $((104 + 64 * 80)) $((1 << 20)); } >event
{
	printf PERFILE2 && le 8 104 80 104 $((64 * 80)) 0 0 0 0 0 0 0 0
	for _ in {1..64}; do cat event; done
	head -c 1M /dev/zero
} >ids.data
check_refusal "perf.data cannot get round a limit by repeating a list" 1 \
	"more than 4194304 event ids" "$MSCTL" report ids.data
