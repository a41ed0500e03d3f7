#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# msctl patterns on recordings of a program that prints its own indices.
# shellcheck disable=SC2016 # jq has variables too

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"
# shellcheck source=patterns/lib.sh
. "$ROOT/selftests/cli/patterns/lib.sh"

SOURCE=$WORKLOADS/patterns/kernels.c
FIRST='($truth.first | lowered)'

compile libsecret.so patterns/library.c -shared -fPIC -fno-tree-vectorize
compile secret patterns/kernels.c -pie -fPIE -fno-tree-vectorize "$TMP/libsecret.so"
PROGRAM=./secret

# record FUNCTION KERNEL COUNT ROUNDS [OPTION...]: a full trace, by default.
record() {
	local options=("${@:5}")
	((${#options[@]})) || options=(--mode full)
	rm -f "$TRACE"
	"${LIMIT[@]}" "$MSCTL" record -o "$TRACE" --function "$1" "${options[@]}" \
		-- "$PROGRAM" "$2" "$3" "$4" truth.json 2>record.log ||
		fail "recording $2" "$(cat record.log)"
	extract "$TRACE"
}

# run KERNEL: records three rounds, and keeps the suite as KERNEL.suite.
run() {
	record "$1" "$1" 4000 3
	cp suite.json "$1.suite"
}

line_of() {
	grep -n "$1" "$SOURCE" | cut -d: -f1
}

# Extracts again from a copy that has addresses but no code.
without_code() {
	"$MSCTL" export "$TRACE" --format drmemtrace -o - | extract -
}

run gather
check "a gather in a PIE folds into its list and its rounds" holds suite.json \
	"length == 1 and (.[0] | .kernel == \"Gather\" and .pattern == $FIRST and
		.delta == 0 and .count == 3 and .origin.function == \"gather\")"
check "its replay has the reuse and line use of the original" holds report.json \
	'.patterns[0].parts[0].fidelity | .original.accesses == .replay.accesses and
		(.original.cold - .replay.cold | fabs) < 0.001 and
		(.original.line_use - .replay.line_use | fabs) < 0.01'
"$MSCTL" patterns "$TRACE" --compat -o compat.json >/dev/null
check "--compat takes a recording too" holds compat.json ".[0].pattern == ($FIRST | repeated(3))"
check_match "with its lines" "kernels.c:[0-9]+,8,G,12000," "$(cat compat.txt)"

run scatter
check "a scatter" holds suite.json "kernels == \"Scatter\" and .[0].pattern == $FIRST"
record strided strided 1 1
check "a long stride is one index and a delta" holds suite.json \
	'.[0] | .pattern == [0] and .delta == 1024 and .count == 4096'
check_match "the text claims no more of far steps than is known" \
	"1 or more distinct, 100.0% beyond 512, median size 1,024 to 2,047" "$("$MSCTL" patterns "$TRACE")"
record library_gather library 4000 1
check "a gather in a library" holds suite.json \
	".[0] | .pattern == $FIRST and (.origin.module | endswith(\"/libsecret.so\"))"
run two_arrays
check "the hole between heap and stack is closed" holds report.json \
	'.patterns[].parts[0] | select(.holes_closed == 1) | .span < 1048576'
if cpu_has avx2; then
	run vector
	check "an AVX2 gather has every lane, and its caller's line" holds suite.json \
		".[0] | .pattern == $FIRST and
			.name == \"vector, kernels.c:$(line_of 'the vector line')\""
else
	skip "an AVX2 gather" "this CPU has no AVX2"
fi

run inlined
check "inlined callers are kept" holds suite.json \
	".[0].origin | .function == \"secret_lookup\" and .line == $(line_of 'the inlined line') and
		(.callers[0] | .function == \"inlined\" and .line == $(line_of 'the calling line'))"
extract "$TRACE" --anonymous
"$MSCTL" patterns "$TRACE" --anonymous --all >report.txt
check "--anonymous keeps the pattern" holds suite.json ".[0].pattern == $FIRST"
check_eq "and no name, path or address" "" \
	"$(grep -ohE 'secret|inlined|kernels|\.c\b|/|0x|[0-9]{10}' suite.json report.txt
		jq -r '.. | strings' report.json | grep -E 'secret|inlined|kernels|/|0x')"

record gather threads 4000 3
check "four threads each repeat a quarter" holds suite.json \
	"length == 1 and .[0].count == 3 and
		(.[0].pattern | [_nwise(1000)] | sort) == ($FIRST | [_nwise(1000)] | sort)"
check "with no steps from one to another" holds report.json \
	'.patterns[0] | .fold == "threads" and .parts[0].steps.count <= 12000 - 4'
check_match "and a word on how their lines are counted" "once for each thread" "$("$MSCTL" patterns "$TRACE")"

SAMPLED=(--mode counted --ratio 1/10 --window 512 --seed 1)
record gather gather 100000 1 "${SAMPLED[@]}"
"$MSCTL" dump "$TRACE" | awk -F, -v ip="$(jq -r '.[0].origin.ip' suite.json)" \
	'$4 == ip { n++; windows += $1 != last; last = $1 } BEGIN { last = -1 }
	END { print "{\"seen\":" n ",\"windows\":" windows "}" }' >truth.json
check "a sampled trace has no steps across its gaps" holds report.json \
	'.sampled and $truth.windows > 4 and (.patterns[0] | .length == $truth.seen and
		.share_low < 0.5 and .share_high > 0.5 and
		.parts[0].steps.count == $truth.seen - $truth.windows)'
record two_level two_level 100000 1 "${SAMPLED[@]}"
check "two levels are paired in windows that start anywhere" holds suite.json \
	'kernels == "MultiGather" and .[0].count == 1 and (.[0]["pattern-gather"] | length > 1024)'

run copy
check "a gather that feeds a scatter is GS" holds suite.json \
	"kernels == \"GS\" and (.[0] | .[\"pattern-gather\"] == $FIRST and .count == 3 and
		.[\"pattern-scatter\"] == (\$truth.second | lowered))"
extract "$TRACE" --no-merge
check "--no-merge keeps them apart" holds suite.json 'kernels == "Gather Scatter"'
without_code
check "as does a trace with no code, which cannot tell" holds report.json \
	'(.patterns | kernels) == "Gather Scatter" and .patterns[1].dependence == "cannot-tell"'
run unrelated
check "a scatter that only runs beside a gather is not GS" holds report.json \
	'(.patterns | kernels) == "Gather Scatter" and .patterns[1].dependence == null'

TWO_LEVELS='($truth.first | map($truth.second[.]) | lowered | repeated(3))'
run two_level
check "two levels are MultiGather" holds suite.json \
	"kernels == \"MultiGather\" and (.[0] | .[\"pattern-gather\"] == $FIRST and unfold == $TWO_LEVELS)"
check "by their registers" holds report.json '.patterns[0].dependence == "registers"'
without_code
check "or, with no code, by inference" holds report.json \
	'.patterns | kernels == "MultiGather" and .[0].dependence == "inferred"'
run two_level_store
check "and MultiScatter" holds suite.json \
	"kernels == \"MultiScatter\" and (.[0] | .[\"pattern-scatter\"] == $FIRST and unfold == $TWO_LEVELS)"
run one_index
check "two arrays with one index are not two levels" holds suite.json 'kernels == "Gather Gather"'
without_code
check "nor are they inferred to be" holds suite.json 'kernels == "Gather Gather"'
run histogram
check "an update in place is not GS" holds suite.json 'kernels == "Gather Scatter"'
run chase
check "a pointer chase is called one" holds report.json '.patterns[0].dependence == "pointer-chase"'

jq -s add ./*.suite >all.json
check "msctl replay runs all five kernels" \
	"$MSCTL" replay -f all.json --set nruns=1 -t 1
if [ -x "${PEERS-}/spatter" ]; then
	check "and so does Spatter" env OMP_NUM_THREADS=1 "$PEERS/spatter" -f all.json
else
	skip "Spatter runs the suites" "PEERS names no folder with spatter"
fi

three_commands() {
	"$MSCTL" record --function gather -- ./secret gather 20000 2 &&
		"$MSCTL" patterns -o app.json &&
		holds app.json 'kernels == "Gather"' &&
		"$MSCTL" replay -f app.json -t 1
}
check "record, patterns and replay need no other options" three_commands

strip -g libsecret.so
record library_gather library 4000 1
check "a function with no lines is kept" holds suite.json 'length == 1'
extract "$TRACE" --symbol line
check "unless --symbol asks for them" holds report.json \
	'.patterns == [] and any(.dropped[]; .reason == "no-symbol")'

if have addr2line; then
	compile fixed patterns/kernels.c -no-pie -fno-tree-vectorize "$TMP/libsecret.so"
	PROGRAM=./fixed
	run gather
	"$MSCTL" export "$TRACE" --format drmemtrace -o foreign
	extract foreign --binary fixed
	check "--binary names another tool's trace" holds suite.json '.[0].origin.function == "gather"'
	"$MSCTL" patterns foreign --compat --binary fixed >/dev/null
	ip=$(jq -r '.[0].origin.ip' suite.json)
	check_eq "and gives --compat the words of addr2line" \
		"$ip,$(addr2line -e fixed "$ip"),8,G,12000" "$(tail -n 1 foreign.txt | cut -d, -f1-5)"
else
	skip "--binary" "there is no addr2line"
fi
