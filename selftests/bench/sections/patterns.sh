# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# How fast patterns are extracted, against GS Patterns on the same accesses.

PATTERNS_ROUNDS=5

# time_patterns ARGUMENT...: sets CPU to the median, and RESIDENT_KB.
time_patterns() {
	local round times=()
	for ((round = 0; round < PATTERNS_ROUNDS; round++)); do
		rm -f ours.*
		measure "$MSCTL" patterns -o ours.json "$@"
		times+=("$CPU")
	done
	CPU=$(median "${times[@]}")
}

# patterns_row NAME INPUT MODE TARGET: of the last measurement, against PEER_CPU.
patterns_row() {
	local ratio=- outcome=
	if [ "$PEER_CPU" ] && [ "$4" ]; then
		ratio=$(calculate %.0f "$PEER_CPU / $CPU")
		outcome=$(verdict "$ratio >= $4")
	fi
	row "$1" "$2" "$3" "$(calculate %.3f "$CPU")" "$RESIDENT_KB" "$ratio" "$outcome"
}

# compare_patterns NAME FUNCTION COMMAND...
compare_patterns() {
	local name=$1 function=$2 PEER_CPU='' file
	COMMAND=("${@:3}")
	measure_recording --mode full --function "$function"
	"$MSCTL" export trace.mst --format drmemtrace -o - | gzip -1 >theirs.gz
	if [ -x "$PEERS/gs_patterns" ]; then
		measure "$PEERS/gs_patterns" theirs.gz "$3"
		patterns_row "$name" gzip "GS Patterns" ""
		PEER_CPU=$CPU
	fi
	time_patterns theirs.gz --binary "$3" --compat
	patterns_row "$name" gzip --compat 20
	for file in ${PEER_CPU:+theirs.json theirs.txt theirs.*.sbin}; do
		cmp -s "$file" "ours${file#theirs}" ||
			die "--compat differs from GS Patterns in $file"
	done
	time_patterns theirs.gz --binary "$3"
	patterns_row "$name" gzip default 20
	time_patterns trace.mst --compat
	patterns_row "$name" .mst --compat 100
	time_patterns trace.mst
	patterns_row "$name" .mst default 100
	rm -f ours.* theirs.*
}

section_patterns() {
	# GS Patterns finds nothing in a position-independent program.
	compile gather-fixed "$BENCH"/../workloads/patterns/*.c -no-pie -pthread
	compile spmv-fixed "$BENCH/kernels/spmv.c" -no-pie

	table "patterns, to be 20 times as fast as GS Patterns from gzip, and 100 times from .mst" \
		kernel input "       mode" seconds "peak KiB" "times as fast" ""
	compare_patterns gather gather ./gather-fixed gather 2000000 1
	compare_patterns spmv spmv ./spmv-fixed 16000 1
	[ -x "$PEERS/gs_patterns" ] ||
		echo "There is no gs_patterns in PEERS to compare with."
}
