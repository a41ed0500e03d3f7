# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# msctl replay against a plain read loop, and against Spatter ($PEERS/spatter).
# Spatter's suites are taken from anywhere in PEERS, or from ../shared/data.
#
# REPLAY_THREADS  the thread counts to compare (default: 1, and every CPU)
# BENCH_SCALE     below 1, cuts the suites' counts of over a million by so much

REPLAY_SUITES=(amg lulesh nekbone pennant cpu-stream cpu-ustride)
REPLAY_ROUNDS=5
REPLAY_ARRAY=$((256 << 20))

# on_threads N COMMAND...: one thread is timed by its CPU time, more by the clock.
on_threads() {
	local preload=
	(($1 > 1)) || preload=$PWD/cpu-clock.so
	measure env OMP_NUM_THREADS="$1" LD_PRELOAD="$preload" "${@:2}"
}

# The last column of the table that a replay printed.
bandwidths() {
	awk '$1 ~ /^[0-9]+$/ { print $4 }' stdout
}

replay_against_read_loop() {
	local loop option round ratios ratio plain gather

	compile scalar "$BENCH/read-loop.c" -fno-tree-vectorize -funroll-loops
	compile vector "$BENCH/read-loop.c" -O3 -march=native
	table "A unit-stride gather of 256 MiB on one thread, to reach 0.9 of a read loop" \
		loop "replay option" "loop, MB/s" "replay, MB/s" ratio ""
	while read -r loop option; do
		plain=() gather=() ratios=()
		for ((round = 0; round < REPLAY_ROUNDS; round++)); do
			on_threads 1 "./$loop" $REPLAY_ARRAY
			plain+=("$(<stdout)")
			on_threads 1 "$MSCTL" replay -p UNIFORM:8:1:NR -l $((REPLAY_ARRAY / 64)) \
				${option:+"$option"}
			gather+=("$(bandwidths)")
			ratios+=("$(calculate %.2f "${gather[-1]} / ${plain[-1]}")")
		done
		ratio=$(median "${ratios[@]}")
		row "$loop" "${option:-none}" "$(median "${plain[@]}")" "$(median "${gather[@]}")" \
			"$ratio" "$(verdict "$ratio >= 0.9")"
	done <<-END
		scalar
		vector
		vector --block-copy
	END
}

# Copies a published suite to suite.json, if it is at hand.
fetch_suite() {
	local path
	path=$(find -L "$PEERS" "$BENCH/../../../shared/data/spatter" -name "$1.json" \
		-print -quit 2>/dev/null || true)
	[ -n "$path" ] && jq --argjson scale "${BENCH_SCALE:-1}" 'map(
		if .count > 1e6 and $scale < 1 then
			.count = ([.count * $scale, 1e6] | max | floor)
		else . end)' "$path" >suite.json
}

# ratio_row NAME FILE: the count, geometric mean and least of the ratios in FILE.
ratio_row() {
	read -r ENTRIES MEAN LEAST < <(awk '{ sum += log($1); if (NR == 1 || $1 < least) least = $1 }
		END { printf "%d %.2f %.2f\n", NR, exp(sum / NR), least }' "$2")
	row "$1" "$ENTRIES" "$MEAN" "$LEAST" "$(verdict "$LEAST >= 0.95 && $MEAN >= ${3:-0}")"
}

# Spatter gets a dense array for each thread too, which is its faster way.
replay_against_spatter() {
	local threads=$1 suite

	table "Bandwidth over Spatter's on $threads thread(s): 1.3 in the geometric mean of all, none under 0.95" \
		suite entries "geometric mean" least ""
	: >all.ratios
	for suite in "${REPLAY_SUITES[@]}"; do
		if ! fetch_suite "$suite"; then
			echo "Skipping $suite, which is not in PEERS."
			continue
		fi
		on_threads "$threads" "$PEERS/spatter" -f suite.json -t "$threads" --dense-buffers
		bandwidths >theirs
		on_threads "$threads" "$MSCTL" replay -f suite.json -t "$threads" --dense-buffers
		bandwidths | paste - theirs | awk '{ print $1 / $2 }' | tee -a all.ratios >ratios
		ratio_row "${suite#cpu-}" ratios
	done
	[ ! -s all.ratios ] || ratio_row all all.ratios 1.3
}

# Each pattern is cut to one index after it is read, so that only loading counts.
replay_loading() {
	local seconds resident

	awk 'BEGIN {
		for (entry = 0; entry < 8; entry++) {
			printf "%s{\"count\":1,\"pattern-size\":1,\"pattern\":[0", entry ? "," : "["
			for (i = 0; i < 4500000; i++)
				printf ",%d", rand() * 1000000
			print "]}"
		}
		print "]" }' >large.json
	table "Loading a suite of $(($(stat -c %s large.json) / 1000000)) MB, in less time and memory than Spatter" \
		program seconds "resident MiB" ""
	measure "$PEERS/spatter" -f large.json -t 1
	seconds=$CPU resident=$RESIDENT_KB
	row spatter "$(calculate %.2f "$CPU")" $((RESIDENT_KB / 1024)) ""
	measure "$MSCTL" replay -f large.json -t 1
	row msctl "$(calculate %.2f "$CPU")" $((RESIDENT_KB / 1024)) \
		"$(verdict "$CPU < $seconds && $RESIDENT_KB < $resident")"
	rm large.json
}

section_replay() {
	local threads

	compile cpu-clock.so "$BENCH/cpu-clock.c" -shared -fPIC
	replay_against_read_loop
	if [ -z "$PEERS" ] || [ ! -x "$PEERS/spatter" ]; then
		echo "Skipping the comparisons with Spatter, which is not in PEERS."
		return
	fi
	replay_loading
	for threads in ${REPLAY_THREADS:-$(printf '%s\n' 1 "$(nproc)" | uniq)}; do
		replay_against_spatter "$threads"
	done
}
