# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# Timed mode's share of the code that follows a system call, while the thread
# is watched. The runs are short, since watching ends after 400 calls.

WATCHED_RUNS=40

# watched_share OPTION...: the mean over many recordings of COMMAND.
watched_share() {
	local run
	for ((run = 0; run < WATCHED_RUNS; run++)); do
		measure_recording --mode timed "$@"
		"$MSCTL" report --json trace.mst 2>/dev/null |
			jq -r '.functions[] | "\(.name) \(.share)"'
	done | awk '{ sum[$1] += $2 } END { first = sum["first_quarter"]
		printf "%.0f%%", 100 * first / (first + sum["the_rest"]) }'
}

section_watched() {
	local case steps rounds sleep_us

	compile after-call "$BENCH/after-call.c"
	table "timed: the share of the first quarter after a system call" \
		call "steps between" default "dense, short windows"
	for case in 200000:60 50000:300 10000:300 2000:300:300; do
		IFS=: read -r steps rounds sleep_us <<<"$case"
		COMMAND=(./after-call "$steps" "$rounds" ${sleep_us:+"$sleep_us"})
		row "$( ((sleep_us)) && echo sleeps || echo returns)" \
			$((4 * steps)) "$(watched_share)" \
			"$(watched_share --ratio 1/100 --window 1000)"
	done
}
