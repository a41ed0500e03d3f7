# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of record and of sessions share.

# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

needs_burst
gcc -O2 -g -o target "$WORKLOADS/session/target.c" || exit 1

# report_is FILE CONDITION: a jq expression.
report_is() {
	"$MSCTL" report --json "$1" >report.json && jq_true "$2" report.json
}

# is_whole FILE: complete, with samples of the target's loop.
is_whole() {
	report_is "$1" '.complete and any(.functions[]; .name == "work")'
}

sessions() {
	"$MSCTL" status --json 2>/dev/null | jq -r ".sessions | $1"
}

has_sessions() {
	[ "$(sessions length)" = "$1" ]
}

# Each session has seen enough that its loop must be among it.
has_samples() {
	[ "$(sessions 'length > 0 and all(.seen.accesses > 50000 and .seconds > 0.1)')" = true ]
}

is_untraced() {
	grep -q '^TracerPid:.0$' "/proc/$1/status"
}
