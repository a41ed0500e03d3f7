#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# msctl patterns on traces in GS Patterns' format, against what that wrote.
# shellcheck disable=SC2016 # jq has variables too

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=patterns/lib.sh
. "$ROOT/selftests/cli/patterns/lib.sh"

CASES=$SHARED_DATA/gs-patterns

check_refusal "a threshold needs a number" 2 "--top needs a number from 1 up, not 'x'" \
	"$MSCTL" patterns --top x
check_refusal "--symbol has three values" 2 "none, function or line" \
	"$MSCTL" patterns --symbol yes
check_refusal "--compat has fixed thresholds" 2 "takes no --top" \
	"$MSCTL" patterns --compat --top 3
check_refusal "--compat cannot be anonymous" 2 "takes no --anonymous" \
	"$MSCTL" patterns --anonymous --compat
check_refusal "two outputs cannot share stdout" 2 "--json needs stdout" \
	"$MSCTL" patterns --json -o -
check_refusal "a missing trace" 1 "none.mst" "$MSCTL" patterns none.mst -o suite.json
check "leaves no suite" test ! -e suite.json

printf '0 %x\n' 4096 8192 4104 >trace.din
check_match "a trace with no instructions is called so" "does not tell instructions apart" \
	"$("$MSCTL" patterns trace.din 2>&1)"
check_refusal "--compat needs sizes" 1 "accesses of no size" "$MSCTL" patterns trace.din --compat

[ -d "$CASES" ] || skip_all "there is no ../shared/data"

for name in gather histogram masked short spmv unit; do
	cp "$CASES/$name.trace.gz" .
	zstd -qdc "$CASES/$name.expected.json.zst" >"$name.expected"
	"$MSCTL" patterns "$name.trace.gz" --compat >/dev/null
	check "--compat writes GS Patterns' suite for $name" \
		cmp "$name.expected" "$name.trace.json"
done
check_eq "and its table" \
	"#iaddr, sourceline, type size bytes, g/s, nindices, final percentage of g/s
0x4011d7,,4,G,20000,100.000
0x4011d7,,4,S,20000,100.000" "$(cat histogram.trace.txt)"
check_eq "and its indices in binary" "$(jq '.[1].pattern[]' histogram.expected)" \
	"$(od --endian=little -An -v -td8 -w8 histogram.trace.s.000.04B.sbin | tr -d ' ')"
"$MSCTL" patterns gather.trace.gz --compat --memory 64k -o twice.json >/dev/null
check "a trace that outgrows --memory is read twice" cmp gather.expected twice.json
check "-o names all three files" test -s twice.txt -a -s twice.g.000.08B.sbin
check "--compat works in a pipe" \
	cmp spmv.expected <("$MSCTL" patterns - --compat -o - <spmv.trace.gz)
check_refusal "unless that would be read twice" 1 "name a file" \
	"$MSCTL" patterns - --compat --memory 64k -o piped.json <gather.trace.gz
check_refusal "a wrong binary is refused" 1 "cannot (read|run addr2line)|addr2line cannot read" \
	"$MSCTL" patterns gather.trace.gz --compat --binary none

for name in gather histogram spmv; do
	cp "$name.expected" truth.json
	extract "$name.trace.gz"
	check "by default, $name unfolds to the same indices" holds suite.json \
		'kernels == ($truth | kernels) and map(unfold) == ($truth | map(.pattern))'
done
extract histogram.trace.gz
check "the element size and the origin are kept" holds suite.json \
	'all(.["element-size"] == 4 and .origin.ip == "0x4011d7")'
check "shares and steps add up" holds report.json '.patterns[0] |
	(.share - 20000 / 60001 | fabs) < 1e-6 and .share_low == .share_high and
	(.parts[0].steps | .count == 19999 and ([.histogram[].count] | add) == 19999)'
check "the fidelity check shows what Spatter's doubles do" holds report.json \
	'.patterns[0].parts[0].fidelity | .replay.lines == 16 and .spatter.lines == 32'
check "an update in place stays two patterns" holds report.json \
	'.patterns[1].dependence == "in-place"'

# reasons TRACE [OPTION...]: the kernels, then how many each reason dropped.
reasons() {
	extract "$@"
	jq -r '[.patterns[].kernel] + (.dropped | map(select(.seen > 1).reason) |
		group_by(.) | map("\(length) \(.[0])")) | join(", ")' report.json
}

check_eq "busier strided loads do not mask a gather" \
	"Gather, 10 few-distances, 1 unit-steps" "$(reasons masked.trace.gz)"
check_eq "unit strides are dropped" "2 unit-steps" "$(reasons unit.trace.gz)"
check "which leaves an empty suite" holds suite.json '. == []'
check_eq "so is a short pattern" "1 few-instances, 1 unit-steps" "$(reasons short.trace.gz)"
check_eq "--min-instances keeps it" "Gather, 1 unit-steps" \
	"$(reasons short.trace.gz --min-instances 100)"
check_eq "--min-distances and --top" "Gather, Gather, 9 not-top, 1 unit-steps" \
	"$(reasons masked.trace.gz --min-distances 1 --top 2)"
check_eq "--unit-step" "Gather, 11 unit-steps" "$(reasons masked.trace.gz --unit-step 2)"
check_eq "--far-step" "Gather, 10 not-top, 1 unit-steps" \
	"$(reasons masked.trace.gz --far-step 1 --top 1)"
check_eq "--far-share" "1 few-distances, 1 unit-steps" \
	"$(reasons gather.trace.gz --min-distances 2000 --far-share 100)"
extract gather.trace.gz --vector 32
check "--vector sets the window" holds report.json '.patterns[0].parts[0].score == 5000'

extract gather.trace.gz --max-length 1000
check "--max-length cuts the list, and says so" holds report.json '.patterns[0] |
	.cut and .length == 1000 and (.parts[0].fidelity |
		.original.accesses == 20000 and .replay.cold > .original.cold)'
text=$("$MSCTL" patterns masked.trace.gz)
check_match "the text gives reasons" "Dropped: under 6 distinct distances.*and 7 more" "$text"
check_eq "--all lists every candidate" 12 \
	"$("$MSCTL" patterns masked.trace.gz --all | grep -c ' seen  0x')"
check_eq "and fits 100 columns" "" "$(grep '.\{101\}' <<<"$text")"
head -c 60000 gather.trace.gz >cut.gz
check_match "a cut trace is not passed off as whole" "cut short" \
	"$("$MSCTL" patterns cut.gz 2>&1 >/dev/null)"
check_refusal "a full disk is an error" 1 "cannot write" \
	"$MSCTL" patterns gather.trace.gz -o /dev/full
check_match "points have no steps" "no steps; record with --source burst" \
	"$("$MSCTL" patterns "$CASES/../pebs/perf.data.weight_struct" 2>&1)"
