# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# What it costs to sum up a node, and to merge the summaries of many.

NODE_RANKS=4
MANY_NODES=4096

# Records PROGRAM as each rank of one node, and makes node.mst of the traces.
sum_up_node() {
	local rank
	prepare "$1" $((10 * SMALL[$1]))
	for ((rank = 0; rank < NODE_RANKS; rank++)); do
		PMI_RANK=$rank measure_recording --seed $((rank + 1))
		mv trace.mst "rank.$rank.mst"
	done
	rm -f node.mst
	measure "$MSCTL" merge --summary -o node.mst rank.*.mst
	row "$1" "$(cat rank.*.mst | wc -c)" "$(wc -c <node.mst)" "$(calculate %.2f "$CPU")"
}

# merge_nodes FILE...
merge_nodes() {
	rm -f all.mst
	measure "$MSCTL" merge --summary -o all.mst "$@"
	row $# "$(calculate %.2f "$CPU")" $((RESIDENT_KB / 1024)) "$(wc -c <all.mst)"
}

section_merge() {
	local program=${PROGRAMS[0]} files few many
	$PROGRAMS_NAMED || program=stencil

	table "a node of $NODE_RANKS ranks" program "bytes of traces" "of the summary" "CPU s"
	sum_up_node "$program"
	compile clone-node -I"$BENCH/../../include" -I"$BENCH/../../user" "$BENCH/clone-node.c" \
		"$BENCH"/../../user/trace/*.c -lzstd
	mkdir nodes
	./clone-node node.mst $MANY_NODES nodes || die "cannot clone the summary"
	files=(nodes/*)

	table "merging the summaries of such nodes" nodes "CPU s" "MiB resident" "bytes merged"
	merge_nodes "${files[@]:0:(MANY_NODES + 9) / 10}"
	few=$CPU
	merge_nodes "${files[@]}"
	many=$CPU
	echo "Under 1 GiB: $(verdict "$RESIDENT_KB < 1024 * 1024")."
	echo "Ten times the nodes take $(calculate %.1f "$many / $few") times as long;" \
		"at most 11: $(verdict "$many <= 11 * $few")."
	measure "$MSCTL" report all.mst
	echo "The report on the merged summary takes $(calculate %.2f "$CPU") s."
	rm -r nodes
}
