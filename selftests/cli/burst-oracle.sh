#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# C programs, from the loader's first instruction on, against a stepped run.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

fix_addresses

# The size of xsave's area depends on the CPU, so it is left open.
without_xsave_sizes() {
	awk -F, -v OFS=, '$3 >= 512 { $3 = "any" } 1'
}

step() {
	"${WRAP[@]}" ./oracle stepped ./program >native.out || return
	without_xsave_sizes <stepped >expected
	(($(wc -l <expected) > 10000))
}

full_agrees() {
	record --mode full -- ./program >target.out || return
	accesses | without_xsave_sizes >found
	same_lines native.out target.out && same_lines expected found
}

counted_agrees() {
	record --mode counted --ratio 1/10 --window 100 -- ./program &&
		total_is "$(wc -l <expected)"
}

compile oracle tools/oracle.c -lZydis

for linking in -static -pie; do
	compile program exact/library-calls.c "$linking" -lm
	check "$linking: the oracle runs it" step
	check "$linking: full is equal, access for access" full_agrees
	check "$linking: counted has the same total" counted_agrees
done
