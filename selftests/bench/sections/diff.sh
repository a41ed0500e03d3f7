# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Whether msctl diff takes two recordings of one program for a change.

diff_figures() {
	"$MSCTL" diff --json first.mst second.mst | jq -r '
		def percent: if . then "\(100 * . | round)%" else "-" end;
		[.totals[], .functions[], .objects[] | select(.noise > 0)] as $all |
		(.totals[] | select(.measure == "misses" and .cache == "1 MiB")) as $misses |
		[($misses.change | percent), (try ($misses.noise / $misses.a.value) catch null | percent),
		 ($all | length), ($all | map(select(.verdict != "noise")) | length)] | @tsv'
}

section_diff() {
	local program mode figures

	table "msctl diff of two seeds: misses in 1 MiB, and figures taken for changed" \
		program mode change noise figures changed
	for program in "${PROGRAMS[@]}"; do
		prepare "$program" $((10 * ${SMALL[$program]}))
		for mode in counted spatial; do
			rm -f first.mst second.mst
			measure "$MSCTL" record --mode $mode --seed 1 -o first.mst -- "${COMMAND[@]}"
			measure "$MSCTL" record --mode $mode --seed 2 -o second.mst -- "${COMMAND[@]}"
			read -ra figures <<<"$(diff_figures)"
			row "$program" $mode "${figures[@]}"
		done
	done
}
