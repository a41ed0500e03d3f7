#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the installed perf records, in each of its layouts, reads as perf reads it.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

export HOME=$TMP # for perf's settings and its cache of files
TOUCHES=$((2 * 256 * 3))

# build FLAG...
build() {
	rm -f faults
	gcc -O1 -g -Wl,--build-id -o faults "$@" "$WORKLOADS/perf-data/faults.c"
}

# record OUTPUT OPTION...: every sample fits in the ring, so none is lost.
record() {
	perf record -q --no-bpf-event --no-buildid-cache -e page-faults:u -c 1 -d \
		-o "$@" -- ./faults 3
}

# touches FILE: samples in touch_pages().
touches() {
	"$MSCTL" report --json "$1" 2>said | jq '.seen.loads as $all |
		[.functions[] | select(.name == "touch_pages").share * $all] |
		add // 0 | round'
}

reads_as_perf_does() {
	perf script -i "$1" -G -F pid,tid,addr,ip |
		awk '{ sub("/", ",", $1); print $1 ",0x" $3 ",0x" $2 }' |
		sort >expected
	"$MSCTL" dump "$1" | tail -n +2 | cut -d, -f2-5 | sort >actual
	(($(wc -l <expected) > TOUCHES)) && diff expected actual
}

# layout NAME FILE OPTION...
layout() {
	if record "${@:2}" 2>refusal; then
		check "$1" reads_as_perf_does "$2"
	else
		skip "$1" "perf cannot record it: $(head -n 1 refusal)"
	fi
}

# poke FILE OFFSET BYTES
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

have perf || skip_all "perf is not installed"
build || exit 1
record plain.data 2>refusal ||
	skip_all "perf cannot record here: $(head -n 1 refusal)"

check "a file" reads_as_perf_does plain.data
record - >pipe.data
check "pipe mode" reads_as_perf_does pipe.data
layout "compressed records" packed.data -z
layout "a folder" folder --threads
layout "two events, with stacks and registers" wide.data \
	-e minor-faults/period=7/u --call-graph dwarf,64 --user-regs=ip,sp \
	--sample-cpu --data-page-size --buildid-mmap
check_eq "from a pipe, with symbols by inode" $TOUCHES "$(touches - <pipe.data)"
check_eq "symbols by build id, in a forked child too" $TOUCHES \
	"$(touches plain.data)"
check_eq "faults are called that, and estimate no accesses" \
	'["page-faults:u","events",null]' \
	"$("$MSCTL" report --json plain.data 2>said |
		jq -c '[.mode, .weight_unit, .accesses.value]')"

mv faults recorded
build -O2
check_eq "no symbols from another build" 0 "$(touches plain.data)"
check_match "which a message explains" 'no symbols for faults' "$(cat said)"
check_eq "nor from another inode" 0 "$(touches pipe.data)"
"$MSCTL" import plain.data -o right.mst --binary recorded 2>said
check_eq "--binary gives them" $TOUCHES "$(touches right.mst)"
"$MSCTL" import plain.data -o wrong.mst --binary faults 2>said
check_match "unless it is another build" 'faults was not used' "$(cat said)"

# Until it ends, perf leaves the size of the data 0 and writes nothing after it.
read -r start size < <(od -An -t u8 -j 40 -N 16 plain.data)
head -c $((start + size)) plain.data >killed.data
poke killed.data 48 '\0\0\0\0\0\0\0\0'
check_eq "an unfinished file gives every sample" \
	"$("$MSCTL" dump plain.data 2>said | cksum)" \
	"$("$MSCTL" dump killed.data 2>said | cksum)"
check_match "and says so" 'perf did not finish' "$(cat said)"

for offset in 16 24 32; do
	cp plain.data bad.data
	poke bad.data $offset '\377\377\377\377\377\377\377\177'
	check_refusal "a huge number at byte $offset of the header" 1 damaged \
		"$MSCTL" report bad.data
done
