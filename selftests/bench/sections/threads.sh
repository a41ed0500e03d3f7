# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What threads do for a report, and what more of them could do.

# clocked THREADS ARGUMENT...: measures a report, and also sets CLOCK.
clocked() {
	local start=$EPOCHREALTIME
	MEMSAMP_STATS=1 measure "$MSCTL" report --threads "$@" trace.mst
	CLOCK=$(calculate %f "$EPOCHREALTIME - $start")
}

# The longest serial stage of the last report, and its share of all the work.
longest_stage() {
	awk '$2 == "stats:" {
		all += $5
		if ($3 == "serial" && $5 > most) { most = $5; name = $4 }
	} END { print name, most / all }' stderr
}

# threads_row NAME ARGUMENT...: 64 threads divide the work as a large machine
# would, whatever the number of CPUs.
threads_row() {
	local threads fields=() name share

	for threads in 1 "$(nproc)" 64; do
		clocked "$threads" "${@:2}"
		[ "$threads" != 1 ] || cp stdout alone.out
		cmp -s stdout alone.out || die "$threads threads change the report"
		fields+=("$(calculate %.1f "$CLOCK")" "$(calculate %.1f "$CPU")")
	done
	read -r name share < <(longest_stage)
	row "$1" "$ACCESSES" "${fields[@]:0:4}" "$name" "$(calculate %.0f%% "100 * $share")" \
		"$(calculate %.1f "${fields[1]} / (${fields[5]} * $share)")" $((RESIDENT_KB / 1024))
}

# record_xz BYTES OPTION...: sets ACCESSES.
record_xz() {
	prepare xz "$1"
	measure_recording "${@:2}"
	ACCESSES=$(sed -n 's/^msctl: wrote \([0-9,]*\) accesses.*/\1/p' stderr | tr -d ,)
}

section_threads() {
	among xz "${PROGRAMS[@]}" || return 0
	table "a report on xz with one thread, with $(nproc), and its limit with 64" \
		report "  accesses" "1: clock" CPU "$(nproc): clock" CPU \
		"longest stage" share "most speed-up" "peak MiB"
	record_xz "$(calculate %.0f "2100000 * ${BENCH_SCALE:-1}")" --mode full
	threads_row default
	record_xz 50000 --mode full
	threads_row all --view "$(all_views)"
	record_xz 1000000 --ratio 2%
	threads_row sampled --view "$(all_views)"
}
