#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# doctor --verify, on the source that needs nothing.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

needs_burst

mkdir scratch
TMPDIR=$TMP/scratch "$MSCTL" doctor --verify burst --json >verdict.json 2>err
check_eq "burst is verified" 0 $?
check_eq "by every check" "samples addresses code order weights" \
	"$(jq -r '[.checks[] | select(.passed).name] | join(" ")' verdict.json)"
check_eq "and nothing is left behind" "" "$(ls scratch)"

"$MSCTL" doctor --verify nonesuch 2>err
check_eq "an unknown source is wrong usage" 2 $?
if [ ! -e /dev/memsamp ]; then
	"$MSCTL" doctor --verify step 2>err
	check_eq "a source that does not work here fails" 1 $?
	check_match "and says why" 'memsamp.ko is not loaded' "$(cat err)"
fi
