# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of "msctl patterns" share.

# Definitions for jq. "unfold" gives an entry's accesses as a replay makes them.
# shellcheck disable=SC2016 # jq has variables too
SUITE_JQ='
def lowered: min as $low | map(. - $low);
def rounds($delta; $count): [range($count) as $i | .[] + $i * $delta];
def repeated($count): rounds(0; $count);
def unfold:
	. as $entry
	| (.["pattern-gather"] // .["pattern-scatter"]) as $inner
	| if $inner then $inner | map($entry.pattern[.]) else .pattern end
	| rounds($entry.delta // 0; $entry.count);
def kernels: map(.kernel) | join(" ");
'

# holds FILE FILTER: jq finds it true. $truth is the content of truth.json.
holds() {
	[ -e truth.json ] || echo null >truth.json
	jq_true --slurpfile all truth.json "$SUITE_JQ \$all[0] as \$truth | $2" "$1"
}

# extract TRACE [OPTION...]: writes suite.json and report.json.
extract() {
	rm -f suite.json
	"$MSCTL" patterns "$@" -o suite.json --json >report.json 2>said
}
