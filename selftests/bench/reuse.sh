#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The speed of exact reuse distance and of the trace writer, and the memory of a
# report, on the first thread of a full trace.
#
# BENCH_TRACE  that trace
# MSCTL        the program to measure
# PEERS        a folder that may hold libCacheSim's distUtil

set -eu -o pipefail
shopt -s inherit_errexit
export LC_ALL=C

BENCH=$(cd "$(dirname "$0")" && pwd)
ROOT=$BENCH/../..
MSCTL=$(realpath "${MSCTL:-$ROOT/build/msctl}")
PEER=${PEERS:+$(realpath -m "$PEERS")/distUtil}
TRACE=$(realpath "${BENCH_TRACE:?name a full trace}")

# shellcheck source=lib.sh
. "$BENCH/lib.sh"

# How many accesses the two histograms put into different bins.
count_differences() {
	od -An -v -w4 -td4 distances* | awk -F, '
		NR == FNR { if (FNR > 1) count[$1 == "" ? -1 : $1] = $3; next }
		{ seen[$1 + 0]++ }
		END {
			for (distance in seen) {
				for (bin = 64; 2 * bin <= distance + 0; bin *= 2)
					;
				count[distance + 0 < 64 ? distance : bin] -= seen[distance]
			}
			for (bin in count)
				if (count[bin] > 0)
					moved += count[bin]
			print moved + 0
		}' histogram -
}

work=$(mktemp -d "${TMPDIR:-/tmp}/memsamp-bench.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
compile measure "$BENCH/measure.c"
compile reuse-input -I"$ROOT/include" -I"$ROOT/user" "$BENCH/reuse-input.c" \
	"$ROOT"/user/trace/*.c -lzstd
./reuse-input "$TRACE" 1 once.mst blocks >/dev/null
writer_ns=$(./reuse-input "$TRACE" 4 longer.mst)
accesses=$(($(stat -c %s blocks) / 8))

fastest "$MSCTL" report --threads 1 --view reuse --csv once.mst
ours=$CPU
mv stdout histogram
echo "reuse distance of $accesses accesses, reading included:" \
	"$(calculate %.1f "$accesses / $ours / 1e6") million a second"

if [ -x "$PEER" ]; then
	fastest "$PEER" blocks binary stack_dist binary distances \
		-t "format=<Q,obj-id-col=1"
	echo "distUtil: $(calculate %.1f "$accesses / $CPU / 1e6") million a second;" \
		"ratio $(calculate %.1f "$CPU / $ours"), target 10:" \
		"$(verdict "$CPU >= 10 * $ours")"
	# distUtil takes the first reuse of the first block for a first use.
	differences=$(count_differences)
	((differences <= 1)) || die "$differences distances differ from distUtil's"
else
	echo "Skipping distUtil, which is not in PEERS."
fi

measure "$MSCTL" report --threads 2 once.mst
once_kb=$RESIDENT_KB
measure "$MSCTL" report --threads 2 longer.mst
echo "report memory: $once_kb KiB, and $RESIDENT_KB KiB for four times the" \
	"accesses: $(verdict "$RESIDENT_KB <= 1.1 * $once_kb + 1024")"
echo "trace writer: $writer_ns ns an access"
