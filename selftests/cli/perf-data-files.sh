#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Real perf.data files give the figures that perf and libipt found in them.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

[ -d "$SHARED_DATA/perf-format" ] || skip_all "there is no ../shared/data"
PEBS=$SHARED_DATA/pebs/perf.data.weight_struct
UBENCH=$SHARED_DATA/intel-pt/ubench-500k_O3

# figures FILTER ARGUMENT...: of a report, whose messages go to "said".
figures() {
	"$MSCTL" report --json "${@:2}" 2>said | jq -c "$1"
}

# holds FILE REGEX: FILE is refused with a message that says what it holds.
holds() {
	check_refusal "${1#*/} has no memory samples" 1 \
		"no memory samples: it holds $2.*record with" \
		"$MSCTL" report "$SHARED_DATA/$1"
}

pebs_figures='[.seen.loads, .seen.stores, .seen.blocks, .latency_total,
	.levels.L1, .levels.LFB, .levels.L2, .levels.L3, .complete]'
expected='[14,0,14,1725,4,5,1,4,true]'
check_eq "load latency samples" "$expected" \
	"$(figures "$pebs_figures" --view summary "$PEBS")"
check_eq "the same, compressed and from a pipe" "$expected" \
	"$(gzip -1 <"$PEBS" | figures "$pebs_figures" --view summary -)"
check_eq "they do not estimate accesses" '["events",null]' \
	"$(figures '[.weight_unit, .accesses.value]' "$PEBS")"
check_eq "kernel addresses are kept" 8 \
	"$("$MSCTL" dump "$PEBS" 2>said | cut -d, -f5 | grep -c '^0xffff')"

holds perf-format/perf.data.lost_samples-4.4 \
	'191 samples.*97 of cycles.*80 of instr.*14 of branch.* 2 lost'
holds perf-format/perf.data.piped.lost_samples-4.4 \
	'191 samples.*98 of cycles.*79 of instr.*14 of branch.* 2 lost'
holds perf-format/perf.data.piped.header_features_aligned-6.12 '9 samples'
holds perf-format/perf.data.i686-3.4 '703 samples[^(]*\(([^,]*,){5}[^,]*\)'
holds perf-format/perf.data.armv7.perf_3.14-3.8 '700 samples'
holds perf-format/perf.data.hybrid_topology '7 samples.*7 of cpu_core'
holds perf-format/sleep.compressed.data '8 samples'
holds perf-format/sleep.compressed.pipe.data '8 samples'
holds perf-format/sleep.compressed2.data '7 samples'
holds perf-format/fibo.compressed2.pipe.data '547 samples'

if ! is_x86; then
	check_refusal "Intel PT is refused by name" 1 'Intel PT.*x86-64 only' \
		"$MSCTL" report "$UBENCH.data"
	exit 0
fi

holds intel-pt/perf.data.intel_pt-4.14 \
	"15 samples.* 149968 bytes of Intel PT with $((12039 + 69516)) branch"
holds intel-pt/perf.data.piped.intel_pt-4.14 \
	"11 samples.* 144592 bytes of Intel PT with $((11878 + 69470)) branch"
holds intel-pt/ubench-500k_O3-no-ptwrite.data '253 samples.*no PTWRITE'

# dump_figures FILE: instructions, addresses, and the XOR of every address.
dump_figures() {
	local address sum=0
	"$MSCTL" dump "$1" 2>said | tail -n +2 >rows
	# shellcheck disable=SC2013 # they are words, and read is much slower
	for address in $(cut -d, -f5 rows); do
		((sum ^= address))
	done
	printf '%d %d %#x' "$(cut -d, -f4 rows | sort -u | wc -l)" \
		"$(cut -d, -f5 rows | sort -u | wc -l)" $sum
}

check_eq "PTWRITE with MemGaze's table" '[55227,0,162,1,17607]' \
	"$(figures '.seen | [.loads, .stores, .windows, .threads, .blocks]' \
		"$UBENCH.data")"
check_match "what was left out is counted" \
	'85859 PTWRITE packets.* 54 halves.* 0 overflows' "$(cat said)"
check_eq "its instructions and addresses" '25 50289 0x559427b98e9c' \
	"$(dump_figures "$UBENCH.data")"

cp "$UBENCH.data" alone.data
check_match "without the table, the payloads of distinct packets" \
	'^40 [0-9]+ 0x2a605da5efaf 85859$' \
	"$(dump_figures alone.data) $(wc -l <rows)"
check_match "which a message owns up to" 'no table.*binanlys' "$(cat said)"

head -c 1000000 "$UBENCH.data" >alone.data
check_eq "a cut file gives what it holds" '[false,true]' \
	"$(figures '[.complete, .seen.loads > 10000]' alone.data)"
check_match "and says that it is cut" 'cut short' "$(cat said)"
