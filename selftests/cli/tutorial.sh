#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The two examples of Documentation/reports.md show what it says they do.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"

needs_burst

# study PROGRAM SLOW FAST
study() {
	local variant
	cc -O2 -g -o "$1" "$ROOT/examples/$1.c" || exit 1
	for variant in "$2" "$3"; do
		"$MSCTL" record --seed 1 --ratio 1/100 -o "$variant.mst" -- "./$1" "$variant" \
			>"$variant.out" 2>/dev/null
	done
	check "both kinds of $1 give one answer" cmp "$2.out" "$3.out"
}

study hash-tables chained open
check_json "the chained table's nodes are one object, and are chased" \
	'(.objects[0] | .kind == "heap" and .bytes == 600000 * 16) and .instructions[0].dependence == "chain"' \
	chained.mst --view objects,instructions
check_json "the open table is one array of 8 MiB, with no chain" \
	'.objects[0].name == "slots" and .instructions[0].dependence == "computed" and
	(.data_size.value / 8388608 | . > 0.9 and . < 1.1)' open.mst --view objects,instructions

study pagerank records arrays
check_json "records are probed over 30 MiB, for an eighth of each line" \
	'.metrics.objects[0] | .name == "pages" and .footprint.value > 25e6 and .line_use < 0.15' \
	records.mst --view metrics
check_json "the array is probed over 2 MB" \
	'.metrics.objects[] | select(.name == "gifts") | .footprint.value < 2.1e6 and .classes.irregular > 0.8' \
	arrays.mst --view metrics
