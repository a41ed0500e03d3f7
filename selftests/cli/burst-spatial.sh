#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The hashed stream of --mode spatial, against a full trace of the same run.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

cpu_has bmi2 || skip_all "the CPU lacks bmi2"
fix_addresses
reader compare-hashed

# truth OPTION... -- COMMAND...
truth() {
	record --mode full "$@" >native.out && mv "$TRACE" full.mst
	TOTAL=$("$MSCTL" report full.mst --json --view summary | jq .accesses.value)
}

# agrees OPTION... -- COMMAND...: with the truth.  Sets SHARE to 1 / rate.
agrees() {
	record --mode spatial "$@" >target.out &&
		same_lines native.out target.out && total_is "$TOTAL" &&
		./compare-hashed "$TRACE" full.mst >compared &&
		read -r _ SHARE <compared
}

narrows() {
	agrees "$@" && ((SHARE > 8))
}

SPARSE=(--ratio 1/1000 --window 100)

compile program exact/library-calls.c -lm
truth -- ./program
for seed in 1 2 3; do
	check "a C program, seed $seed" agrees "${SPARSE[@]}" --seed $seed -- ./program
done

compile roaming exact/roaming.c -no-pie
truth -- ./roaming 5000
check "every form of access" agrees "${SPARSE[@]}" -- ./roaming 5000
check "with many windows" agrees --ratio 1/100 --window 100 -- ./roaming 5000
check "with everything logged" agrees -- ./roaming 5000

truth --event stores -- ./roaming 5000
check "stores alone" agrees "${SPARSE[@]}" --event stores -- ./roaming 5000

truth --function copy -- ./roaming 5000
check "under a guard" agrees "${SPARSE[@]}" --function copy -- ./roaming 5000

truth -- ./roaming 100000 500
check "under signals, and at a falling rate" narrows "${SPARSE[@]}" -- \
	./roaming 100000 500
