#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The views of instructions, paths and pairs, on loops with known answers.
# shellcheck disable=SC2016 # For jq.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"

SOURCE=$WORKLOADS/dependent.c
PEBS=$SHARED_DATA/pebs/perf.data.weight_struct
VIEWS=instructions,paths,pairs
COUNT=4096

# For jq: each marked line of the source, and the rows that lie on one.
DEFINE=$(awk 'match($0, /\/\* [A-Z]+ \*\//) {
	print "def " substr($0, RSTART + 3, RLENGTH - 6) ": " NR ";" }' "$SOURCE")'
	def at($line): select(.place == "dependent.c:\($line)");
	def irregular($line): [.instructions[] | at($line) | select(.class == "irregular")];
	def load($line): [.pairs.loads[] | at($line)];
	def branch: [.paths.edges[] | select(.from_function == "choose" and
		.from_line == BRANCH)];
	def rare: branch[] | select(.to_line == RARE);
	def each(condition): length > 0 and all(condition);'

# holds NAME CONDITION: for the report in "views.json".
holds() {
	check "$1" jq_true "$DEFINE $2" views.json
}

views_of() {
	"$MSCTL" report --json --view $VIEWS --top 100 "$@" >views.json 2>/dev/null
}

echo 4096 4160 8192 | tr ' ' '\n' | sed 's/^/0 /' >plain.din
check_json "a trace without paths has none" '.paths == null and .pairs == null and
	(.instructions | length > 0 and all(.dependence == null and .miss_rate == null))' \
	plain.din --view $VIEWS
for format in "" --csv; do
	check_eq "and both views name the sources that have${format:+, in CSV}" 2 \
		"$("$MSCTL" report plain.din --view paths,pairs $format |
			grep -c -e '--source burst or --source step')"
done
check_refusal "--within has limits" 2 "--within needs a number from 1 to 512" \
	"$MSCTL" report plain.din --view pairs --within 0

if [ -e "$PEBS" ]; then
	# As "perf script -F ip,weight,data_src" lists the file's 14 loads.
	views_of "$PEBS"
	holds "a real PEBS file gives its rates" '.instructions | length == 14 and
		([.[].miss_rate] | add) == 10 and ([.[].llc_miss_rate] | add) == 0 and
		([.[].latency] | add) == 1725 and
		[.[] | select(.tlb_miss_rate == 1) | [.ip, .latency]] == [["0x1ada15a", 240]] and
		all(.mispredict_rate == null and .executions.value == null and
			.miss_rate_high - .miss_rate_low > 0.5)'
else
	skip "a real PEBS file gives its rates" "there is no ../shared/data"
fi

if ! is_x86; then
	skip "recorded paths" "burst needs x86-64"
	exit
fi

for level in O0 O2; do
	"${CC:-gcc}" -g -$level -o dependent "$SOURCE" || exit 1
	"$MSCTL" record --mode full -o $level.mst -- ./dependent 2 >/dev/null 2>&1
	views_of $level.mst
	holds "-$level: a gather is indexed by a strided load" '
		[.instructions[] | select(.function == "gather" and .stride > 0) | .ip] as $indices |
		irregular(GATHER) | ([.[].executions.value] | add) == 2 * '$COUNT' and
		each(.dependence == "indexed" and .executions.method == "exact" and
			.feeder_part == 1 and (.feeder_ip | IN($indices[])))'
	holds "-$level: a list is a chain through its link" 'irregular(VALUE) + irregular(NEXT) |
		length == 2 and all(.dependence == "chain" and .feeder_line == NEXT)'
	holds "-$level: a random address is neither" \
		'irregular(COMPUTED) | each(.dependence == "computed" and .feeder_ip == null)'
	holds "-$level: a branch goes one way 1 time in 4" '
		([branch[].probability] | sort) == [0.25, 0.75] and
		rare.executions.value == '$COUNT' / 2'
	holds "-$level: and so does the path through it" '
		[.paths.hottest[] | select(.function == "choose")] |
		map(select(.lines | test(" > \(RARE)\\b")).seen) | add |
		. <= '$COUNT' / 2 and . >= '$COUNT' / 2 - 4'
	holds "-$level: everything waits for a slow link" 'load(NEXT) |
		each(.matters == "stalls" and .overlap < 1.1 and .waiting > 0.7)'
	holds "-$level: but a gather's loads overlap" \
		'load(GATHER) | each(.matters != "stalls" and .overlap >= 2 and .waiting < 0.3)'
	holds "-$level: an iteration is as long as its path" '
		first(.paths.hottest[] | select(.function == "scramble")).length as $length |
		load(COMPUTED) | each((.iteration - $length | fabs) < 0.01)'
	holds "-$level: a node's value follows its link, and waits" '
		[.pairs.together[] | select(.first_function == "chase" and
			.first_line == NEXT and .second_line == VALUE)] |
		each(.together > 0.99 and .dependent == 1)'
	check_eq "-$level: the text fits" "" \
		"$("$MSCTL" report $level.mst --view $VIEWS | awk 'length > 100')"
done

views_of O2.mst --function chase --within 8
holds "filters and --within apply" '.pairs.within == 8 and
	(load(VALUE) | each(.loads > 3.9 and .loads <= 4)) and
	([.instructions[], .paths.hottest[], .pairs.loads[] | .function] | unique) == ["chase"]'
check_match "the text names the link" "dependent.c:[0-9]+ +chain +0x[0-9a-f]+ +dependent.c:" \
	"$("$MSCTL" report O2.mst --view instructions)"

"$MSCTL" record --mode counted --ratio 1/20 --window 256 --seed 1 -o some.mst -- \
	./dependent 200 >/dev/null 2>&1
views_of some.mst
holds "samples tell the same" '(irregular(NEXT) | each(.dependence == "chain")) and
	(irregular(GATHER) | each(.dependence == "indexed")) and
	(rare | (.probability - 0.25 | fabs) < 0.05 and .probability_low < .probability) and
	(irregular(NEXT)[0].executions | .low < .value and .value < .high and
		(.value / 200 / '$COUNT' - 1 | fabs) < 0.3)'

if grep -qw avx2 /proc/cpuinfo; then
	"${CC:-gcc}" -g -O2 -mavx2 -o dependent "$SOURCE" || exit 1
	"$MSCTL" record --mode full -o lanes.mst -- ./dependent 2 >/dev/null 2>&1
	views_of lanes.mst
	holds "a vector gather runs once for its four lanes" '
		[.instructions[] | select(.function == "_mm256_i32gather_epi64" and .size == 8)] |
		each(.seen == 2 * '$COUNT' and .executions.value == .seen / 4 and
			.dependence == "indexed" and .feeder_part == 1)'
else
	skip "a vector gather runs once for its four lanes" "no AVX2"
fi
