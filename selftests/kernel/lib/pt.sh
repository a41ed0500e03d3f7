# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# For the tests of the pt source, which record selftests/workloads/kernel/traced.c.

# shellcheck source=lib.sh
. "$WORK/lib.sh"

export MEMSAMP_STATS=1

# instrument OUT [OPTION...]
instrument() {
	local out=$1
	shift
	msctl instrument "$WORK/traced" -o "$out" --function walk0 --function walk1 \
		--function walk2 --function walk3 "$@" 2>said || note "$(cat said)"
}

# record OPTION... -- COMMAND...: leaves memsamp.mst, and what it said in "said".
record() {
	rm -f memsamp.mst
	msctl record "$@" 2>said || note "$(cat said)"
}

# verdict KINDS [WALKERS]: what traced makes of memsamp.mst.
verdict() {
	msctl dump 2>/dev/null | traced check "$1" "${2:-15}"
}

# weights: their sum in memsamp.mst.
weights() {
	msctl dump 2>/dev/null | awk -F , 'NR > 1 { sum += $8 } END { printf "%.0f", sum }'
}

# report: leaves the JSON of memsamp.mst in "json", on one line with no quotes.
report() {
	msctl report --json | tr -d ' \n"' >json
}

# number REGEX FILE: the number that follows the first match.
number() {
	grep -oE "$1[0-9.e+]+" "$2" | head -n 1 | sed -E "s/^$1//"
}

# is_between LOW HIGH NUMBER
is_between() {
	awk "BEGIN { exit !($3 >= $1 && $3 <= $2) }"
}

# set_model KNOB VALUE
set_model() {
	echo "$2" >"/sys/module/memsamp/parameters/model_$1"
}
