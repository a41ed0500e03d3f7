#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Windows are pieces of the full trace, chosen as the options say.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

LOADS=600000
STORES=400000
TOTAL=$((LOADS + STORES))

# sample OPTION...: leaves window,ip,addr,size,kind in the file "sample".
sample() {
	record "$@" -- ./walk || return
	"$MSCTL" dump "$TRACE" | tail -n +2 | cut -d, -f1,4-7 >sample
	[ -s sample ] || complain "nothing was sampled"
}

# pieces_of TRUTH: every window of the sample is a run of lines of TRUTH.
pieces_of() {
	awk -F, '
		NR == FNR { place[$0] = NR; next }
		{ here = place[$2 "," $3 "," $4 "," $5] }
		!here { print "never happened: " $0; exit 1 }
		FNR > 1 && $1 == window && here != last + 1 {
			print "does not follow the access before: " $0; exit 1
		}
		here <= last { print "out of order: " $0; exit 1 }
		{ window = $1; last = here }
	' "$1" sample
}

full_trace_is_whole() {
	record --mode full -- ./walk && accesses >truth &&
		same "distinct accesses" $TOTAL "$(sort -u truth | wc -l)" &&
		report_has ".seen.loads == $LOADS and .seen.stores == $STORES"
}

counted_windows_are_true() {
	sample --mode counted --ratio 1/10 --window 100 && pieces_of truth &&
		total_is $TOTAL
}

# The walk is so short that a collector without a processor can miss it all.
timed_windows_are_true() {
	wait_until sample --mode timed --ratio 1/10 --window 100 &&
		pieces_of truth && report_has '.accesses.method != "exact"'
}

# Only the first and the last may be short. An instruction need not be split.
window_length_is() {
	sample --mode counted --ratio 1/20 --window "$1" || return
	cut -d, -f1 sample | uniq -c | sed '1d; $d' | awk -v want="$1" '
		$1 < want || $1 > want + 1 { print "a window of " $1; exit 1 }
		END { if (NR < 3) { print "too few windows"; exit 1 } }'
}

ratio_is() {
	sample --mode counted --ratio "1/$1" --window 20 --seed 1 &&
		report_has "(.ratio.requested * $1 - 1 | fabs) < 1e-6 and
			(.ratio.actual * $1 - 1 | fabs) < 0.2 and
			(.ratio.actual * $TOTAL - $(wc -l <sample) | fabs) < 1"
}

weights_add_up() {
	local sum
	sample --mode counted --ratio 1/100 --window 20 --seed 1 || return
	sum=$("$MSCTL" dump "$TRACE" |
		awk -F, 'NR > 1 { sum += $8 } END { printf "%d", sum }')
	((sum > TOTAL * 8 / 10 && sum < TOTAL * 12 / 10)) ||
		complain "the weights add up to $sum, not $TOTAL"
}

sample_with_seed() {
	sample --mode counted --ratio 1/100 --window 100 --seed "$1" &&
		mv sample "$2"
}

seed_decides() {
	sample_with_seed 7 first && sample_with_seed 7 again &&
		sample_with_seed 8 other && same_lines first again &&
		! cmp first other
}

# only KIND COUNT
only() {
	grep ",$1\$" truth >kind
	record --mode full --event "$1s" -- ./walk && accesses >found &&
		same_lines kind found &&
		sample --mode counted --event "$1s" --ratio 1/10 --window 100 &&
		pieces_of kind && total_is "$2"
}

assemble walk exact/walk.S

check "full has every access once" full_trace_is_whole
check "counted windows are pieces of the full trace" counted_windows_are_true
for length in 1 37 4096; do
	check "--window $length" window_length_is $length
done
for ratio in 2 30 300; do
	check "--ratio 1/$ratio" ratio_is $ratio
done
check "weights stand for the whole run" weights_add_up
check "--seed repeats a sample, and another changes it" seed_decides
check "--event loads" only load $LOADS
check "--event stores" only store $STORES

# A timer needs a longer run: the same walk, with a pause in each step.
assemble walk exact/walk.S -DDAWDLE
record --mode full -- ./walk && accesses >truth
check "timed windows are pieces of the full trace" timed_windows_are_true
