# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# Reading perf.data, against perf itself.

# record_faults ROUNDS OPTION...: 512 samples a round, into faults.data.
record_faults() {
	perf record -q --no-buildid-cache -e page-faults:u -c 1 -d \
		-o faults.data "${@:2}" -- ./faults "$1" 2>stderr
}

# compare_with_perf NAME ROUNDS OPTION...
compare_with_perf() {
	local samples theirs
	if ! record_faults "${@:2}"; then
		echo "Skipping $1, which perf cannot record here."
		return
	fi
	fastest perf script -i faults.data -F pid,tid,ip,addr,period
	samples=$(wc -l <stdout)
	theirs=$CPU
	fastest "$MSCTL" dump faults.data
	(($(wc -l <stdout) == samples + 1)) ||
		die "perf and msctl find different numbers of samples"
	row "$1" "$samples" "$(calculate %.3f "$theirs")" \
		"$(calculate %.3f "$CPU")" "$(calculate %.1f "$theirs / $CPU")" \
		"$RESIDENT_KB" "$(verdict "$theirs >= 5 * $CPU")"
}

section_perfdata() {
	if ! have perf; then
		echo "Skipping perf.data, as perf is not installed."
		return
	fi
	compile faults "$BENCH/../workloads/perf-data/faults.c"
	table "perf.data, to be dumped at least 5 times as fast as perf prints it" \
		file samples "perf script" "msctl dump" faster "peak KiB" ""
	compare_with_perf plain 500
	compare_with_perf longer 2000
	compare_with_perf packed 1000 -z
}
