#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Metrics of MemGaze's sample traces, against its counts and its own reports.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"

DATA=$SHARED_DATA/memgaze
[ -d "$DATA" ] || skip_all "no $DATA"

# by_memgaze_rules NAME FIRST_SAMPLE: level, nodes, mean loads and mean distinct
# addresses of its tree, from what msctl reads.
by_memgaze_rules() {
	"$MSCTL" dump "$DATA/$1.trace.zst" 2>/dev/null | tr , ' ' |
		awk -v first_sample="$2" \
			-f "$ROOT/selftests/cli/report/memgaze-tree.awk" \
			<(zstd -dcf "$DATA/$1".binanlys*) -
}

# gold NAME: the same of the rows that lie within samples.
gold() {
	awk '$3 == 1 { print $1, $2, $4, $5 }' "$DATA/$1.gold"
}

# worst_error <ROWS: of the table by length in report.json, read between its rows
# at each one's mean number of recorded accesses. In whole percent.
worst_error() {
	jq -s --slurpfile report report.json '
		$report[0].time.lengths as $rows | [range(0; length; 5) as $i |
			.[$i + 3] as $blocks | .[$i + 4] as $accesses |
			([$rows[:-1][] | select(.accesses <= $accesses)] | length) as $n |
			$rows[[$n - 1, 0] | max:] as [$below, $above] |
			$below.blocks * pow($accesses / $below.accesses;
				$above.blocks / $below.blocks | log2) / $blocks - 1 |
			fabs * 100] | max | round'
}

while read -r name first seen addresses error; do
	check_json "$name has its recorded counts" ".metrics.run |
		.seen == $seen and .blocks.all == $addresses and .line_use == null" \
		--view metrics,time --block 1 "$DATA/$name.trace.zst"
	by_memgaze_rules "$name" "$first" | head -n "$(gold "$name" | wc -l)" >rows
	check_eq "MemGaze's rules turn its addresses into the rows of its report" \
		"$(gold "$name")" "$(cut -d ' ' -f 1-4 rows)"
	check "and the table by length is within $error% of them" \
		test "$(worst_error <rows)" -le "$error"
done <<-EOT
	ubench-O3-n500k-buf8k-p100000 0 56059 51472 0
	minivite-v1-O3-n300k-buf8k-p10000000-part2 36380 43409 7464 7
EOT
