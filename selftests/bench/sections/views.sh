# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What all views cost together: against the reuse pass, MemGaze and length.

all_views() {
	"$MSCTL" report --help | sed -n '/^Views:/,/^$/s/^  \([a-z]*\) .*/\1/p' |
		paste -sd ,
}

time_views() {
	fastest "$MSCTL" report --threads 1 --view "$1" "$2"
	echo "$CPU"
}

# The CPU time of each stage of the last report, in ns for each of ACCESSES.
stage_costs() {
	awk -v accesses="$1" '$2 == "stats:" { printf "%s %.0f\n", $4, $5 / accesses }' stderr
}

views_against_reuse() {
	local case program accesses reuse measured=() fields

	table "all views against the reuse pass, on full traces, with one thread" \
		program "  accesses" "reuse, s" "all, s" "times (5)" ""
	for case in xz:100000 sqlite3:1500 hash:2000000; do
		program=${case%:*}
		among "$program" "${PROGRAMS[@]}" || continue
		prepare "$program" "${case#*:}"
		measure_recording --mode full
		accesses=$(report .seen.accesses)
		reuse=$(time_views reuse trace.mst)
		measure "$MSCTL" report --threads 1 --view "$(all_views)" trace.mst
		row "$program" "$accesses" "$(calculate %.2f "$reuse")" "$(calculate %.2f "$CPU")" \
			"$(calculate %.1f "$CPU / $reuse")" "$(verdict "$CPU <= 5 * $reuse")"
		MEMSAMP_STATS=1 measure "$MSCTL" report --threads 2 --view "$(all_views)" trace.mst
		stage_costs "$accesses" >"costs.$program"
		measured+=("$program")
	done
	((${#measured[@]})) || return 0
	table "the cost of each stage, in ns an access" "stage       " "${measured[@]}"
	paste "${measured[@]/#/costs.}" | while read -ra fields; do
		# shellcheck disable=SC2046 # numbers
		row "$(printf %-12s "${fields[0]}")" $(printf '%s\n' "${fields[@]}" | sed -n '2~2p')
	done
}

views_against_length() {
	local passes times=() counts=()

	for passes in 4 40; do
		COMMAND=(./stencil 250000 "$passes")
		measure_recording --mode full
		counts+=("$(report .seen.accesses)")
		times+=("$(time_views "$(all_views)" trace.mst)")
	done
	table "all views on a trace ten times as long" \
		program "  accesses" "times as many" "times as slow (11)" ""
	row stencil "${counts[1]}" "$(calculate %.1f "${counts[1]} / ${counts[0]}")" \
		"$(calculate %.1f "${times[1]} / ${times[0]}")" \
		"$(verdict "${times[1]} / ${times[0]} <= 1.1 * ${counts[1]} / ${counts[0]}")"
}

# repeat_samples TIMES <TRACE: later copies get later times and sample numbers.
repeat_samples() {
	awk -v times="$1" '{ lines[NR] = $0; last = $5 } END {
		for (copy = 0; copy < times; copy++)
			for (i = 1; i <= NR; i++) {
				split(lines[i], field, /[ .]/)
				print field[1], field[2], field[3],
					field[4] + copy "." field[5],
					field[6] + copy * (last + 1)
			}
	}'
}

views_against_memgaze() {
	local sample=$BENCH/../../../shared/data/memgaze/ubench-O3-n500k-buf8k-p100000
	local times ours

	if [ ! -x "$PEERS/memgaze-analyze" ] || [ ! -e "$sample.trace.zst" ]; then
		printf '\nSkipping MemGaze: it needs memgaze-analyze in PEERS, and its sample trace.\n'
		return
	fi
	cp -f "$sample.binanlys" peer.binanlys
	cp -f "$sample.callpath" peer.callpath
	# It wants a list of functions: all of the sample's code is in this one.
	printf '%s\n' '<HPCToolkitStructure>' \
		'<P n="all [sample]" ln="all" v="{[0x10-0x11)}">' \
		'<P n="end [sample]" ln="end" v="{[0x7ffffffffff0-0x7ffffffffff1)}">' >peer.hpcstruct
	table "all views against MemGaze's analyser, on its own sample as text" \
		copies records "MemGaze, s" "msctl, s" "times as fast (20)" ""
	for times in 1 10; do
		zstd -dc "$sample.trace.zst" | repeat_samples $times >peer.trace
		ours=$(time_views "$(all_views)" peer.trace)
		fastest "$PEERS/memgaze-analyze" -t peer.trace -l peer.binanlys \
			-s peer.hpcstruct -c peer.callpath -o peer.out -m pt-load -p 100000
		row $times "$(wc -l <peer.trace)" "$(calculate %.2f "$CPU")" \
			"$(calculate %.3f "$ours")" "$(calculate %.1f "$CPU / $ours")" \
			"$(verdict "$CPU >= 20 * $ours")"
	done
}

section_views() {
	views_against_reuse
	views_against_length
	views_against_memgaze
}
