#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each of the module's sources names heap blocks that share an address.
#
# boot: x86-6.12 ppc64le --model
# programs: reuse-block

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"

# blocks FUNCTION: the objects that it reads in trace.mst, but for variables.
blocks() {
	msctl report trace.mst --json --view objects --function "$1" | awk -F '"' '
		$2 == "name" { name = $4 }
		$2 == "kind" && $4 != "static" && $4 != "stack" { sub(/ [(].*/, "", name); print name }' | xargs
}

# check_names SOURCE ARGUMENT...
check_names() {
	rm -f trace.mst
	msctl record -o trace.mst --source "$@" 2>said || note "$(cat said)"
	check_eq "$1: each function reads its own block" "first, second" \
		"$(blocks use_first), $(blocks use_second)"
}

if [ "$(uname -m)" = x86_64 ]; then
	check_names pebs --ratio 1/20 -- reuse-block plant 200
	check_names step --budget 50 -- reuse-block read 3000000
	msctl instrument "$WORK/reuse-block" -o traced --function use_first --function use_second 2>said
	check_names pt --ratio 1 -- ./traced read 1000
else
	check_names power8 --ratio 1/20 -- reuse-block plant 200
fi
