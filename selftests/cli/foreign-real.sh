#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Files that other tools wrote, against figures that were found without memsamp.

# shellcheck source=foreign/lib.sh
. "$(dirname "$0")/foreign/lib.sh"

SEEN='[.seen | .loads, .stores, .threads, .blocks]'

check_dynamorio() {
	local file figures
	while read -r file figures; do
		check_json "$file" "$SEEN == $figures and .complete and
			.accesses.method == \"exact\" and .data_size.method == \"exact\"" \
			"$SHARED_DATA/$file"
	done <<-EOT
		drmemtrace/drmemtrace.small.x64.trace [42,14,1,3]
		drmemtrace/drmemtrace.simple_app.trace.zip [31507,12338,1,1846]
		drmemtrace/drmemtrace.threadsig.10506.7343.trace.gz [1130,1073,1,119]
		drmemtrace/offline-legacy-trace.gz [26381,16308,5,1203]
		drmemtrace/drmemtrace.allasm_x86_64.trace.zip [0,0,0,0]
	EOT
	check_json "the small trace's reuse distances" '.reuse.cold == 3 and
		[.reuse.histogram[] | select(.count > 0) | [.from, .count]] ==
		[[0, 13], [2, 40]]' "$SHARED_DATA/drmemtrace/drmemtrace.small.x64.trace"
	check_eq "accesses of size 0 are kept" 8 "$("$MSCTL" dump \
		"$SHARED_DATA/drmemtrace/drmemtrace.simple_app.trace.zip" | grep -c ',0,[ls]')"
}

check_gs_patterns() {
	local file figures
	for file in "$SHARED_DATA"/gs-patterns/*.trace.gz; do
		figures=$(gzip -dc "$file" | od -An -v -w12 -tu2 | awk '
			$1 < 2 { n[$1]++; lines += !seen[int($3 / 64), $4, $5, $6]++ }
			END { printf "[%d,%d,1,%d]", n[0], n[1], lines }')
		check_json "${file##*/}" "$SEEN == $figures and .complete" "$file"
	done
}

check_memgaze() {
	local file records windows ips lines
	while read -r file records windows ips lines; do
		check_json "$file" ".source == \"memgaze\" and .complete and
			[.seen | .accesses, .windows, .blocks] == [$records, $windows, $lines]
			and (.instructions | length) == $ips and .accesses.value == null
			and .ratio.actual == null and .data_size.value == null" \
			"$SHARED_DATA/$file.trace.zst" --view instructions
	done <<-EOT
		intel-pt/ubench-500k_O3 55272 162 31 16132
		memgaze/ubench-O3-n500k-buf8k-p100000 56059 163 32 16598
		memgaze/minivite-v1-O3-n300k-buf8k-p10000000-part2 43409 93 101 2814
		memgaze/minivite-v1-O3-n300k-buf8k-p10000000-part1 52982 100 2 2
	EOT
}

if [ -d "$SHARED_DATA/drmemtrace" ]; then
	check_dynamorio
	check_gs_patterns
	check_memgaze
else
	skip "published traces" "there is no ../shared/data"
fi

cat >talk.c <<-'EOT'
	#include <stdio.h>
	volatile int cells[1000];
	__attribute__((noinline)) void fill(void)
	{
		for (int i = 0; i < 1000; i++)
			cells[i] = i;
	}
	int main(void)
	{
		fputs("I am filling, 0%...", stderr);
		fill();
		puts("S 12\nI think, so");
		return 0;
	}
EOT
if ! have valgrind; then
	skip "Lackey's own output" "valgrind is not installed"
	exit
fi
"${CC:-gcc}" -O1 -g -fPIE -pie -o talk talk.c
valgrind --tool=lackey --trace-mem=yes ./talk >talk.lackey 2>&1
check_json "Lackey's own output, with the program's among it" "
	.complete and .accesses.method == \"exact\" and [.seen | .loads, .stores] ==
	[$(grep -cE ' [LM] [0-9a-f]{8,},' talk.lackey),
	 $(grep -cE ' [SM] [0-9a-f]{8,},' talk.lackey)]" talk.lackey
head -n 5000 talk.lackey >cut.lackey
check_refusal "is known to be cut without its closing lines" 0 "cut short" \
	"$MSCTL" report cut.lackey
head -n 5 talk.lackey >bare.lackey
check_refusal "and needs --trace-mem" 1 "trace-mem=yes" "$MSCTL" report bare.lackey

# Valgrind's versions load a position-independent program at different places.
"${CC:-gcc}" -O1 -g -no-pie -o talk talk.c
valgrind --tool=lackey --trace-mem=yes ./talk 2>&1 |
	"$MSCTL" import - -o talk.mst --binary talk 2>/dev/null
check_json "--binary names its functions and lines" '.lines[0] |
	[.function, .line, .seen, .class, .stride] == ["fill", 6, 1000, "strided", 4]' \
	talk.mst --function fill
