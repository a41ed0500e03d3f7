# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of the commands that read a trace.

# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Builds ./make-trace, for traces whose contents a script dictates.
build_make_trace() {
	objects_of obj "$ROOT"/user/trace/*.c
	"${CC:-gcc}" -D_GNU_SOURCE -I"$ROOT/include" -I"$ROOT/user" -o make-trace \
		"$ROOT/selftests/cli/report/make-trace.c" "${OBJECTS[@]}" -lzstd || exit 1
}

# check_json NAME CONDITION ARGUMENT...: the jq CONDITION holds for the report.
check_json() {
	"$MSCTL" report --json "${@:3}" >report.json 2>report.err
	if [ "$(jq "$2" report.json)" = true ]; then
		pass "$1"
	else
		fail "$1" "$2 fails on $(jq -c . report.json | cut -c 1-1500)"
	fi
}
