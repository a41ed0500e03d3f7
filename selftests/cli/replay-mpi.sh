#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# msctl replay under Open MPI, on this host alone and through shared memory.

# shellcheck source=replay/lib.sh
. "$(dirname "$0")/replay/lib.sh"

[ -e "$BUILD/plugins/replay-mpi.so" ] || skip_all "no mpicc was found"
matches "$(mpirun --version 2>&1)" 'Open MPI' || skip_all "needs Open MPI's mpirun"

# on_ranks N OPTION...
on_ranks() {
	TMPDIR=$TMP mpirun --allow-run-as-root --oversubscribe --quiet -n "$1" \
		--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
		--mca plm isolated --mca mpi_yield_when_idle 1 \
		--mca odls_base_sigkill_timeout 0 "$MSCTL" replay "${@:2}" </dev/null
}

figures() {
	jq -r "[.results[] | $1] | map(tostring) | join(\" \")" results.json
}

on_ranks 2 -v0 -f kernels.json >table
check_eq "Spatter's heading, once" \
	"config|average bytes per rank|total bytes|average time per rank(s)|average bw per rank(MB/s)|total bw(MB/s)|" \
	"$(grep config table | sed 's/   */|/g')"
check_eq "weak scaling gives each of 2 ranks the whole pattern" \
	"4000 8000 4000 8000 8000 16000 2400 4800 2400 4800" "$(awk 'NR > 1 { print $2, $3 }' table | xargs)"

OMP_NUM_THREADS=2 on_ranks 4 -f kernels.json --scaling strong --sweep ranks=2,4 --json >results.json
for ranks in 2 4; do
	check_eq "strong scaling moves the same bytes on $ranks ranks" "$KERNEL_BYTES" \
		"$(figures "select(.ranks == $ranks).bytes")"
done
check_eq "by parts of the pattern, or of the count if that is too short" \
	"[1600,2400] [800,800,800,1600] [800,1600] [600,600,600,600]" \
	"$(figures 'select(.config % 4 == 0) | [.by_rank[].bytes]')"
check "and takes as long as its slowest rank" jq_true \
	'all(.results[]; .time_s == ([.by_rank[].time_s] | max))' results.json

on_ranks 4 -p 0,1 --sweep ranks --json --plot ranks.svg >results.json
check_eq "weak scaling over 1, 2 and 4 ranks" "16384 32768 65536" "$(figures .bytes)"
check "adds up the ranks' bandwidths" jq_true \
	'all(.results[]; .bandwidth_mb_s / ([.by_rank[].bandwidth_mb_s] | add) - 1 | fabs < 1e-6)' results.json
check_eq "and is plotted" 3 "$(grep -c '<title>' ranks.svg)"

check_refusal "one rank's failure ends all, in one line" 1 'rank 1: .*arrays need' \
	on_ranks 2 -p 0,1000000000000000 -e 2000000000000000 --scaling strong
check_refusal "ranks cannot share stdin" 1 'cannot be stdin' on_ranks 2 -f -
