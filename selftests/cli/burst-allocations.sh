#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Translated code reports each allocation once, with its site and caller.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

compile list-objects allocations/list-objects.c "$BUILD/libmemsamp.a" -lzstd

# Prints the totals of the make_ functions, as SITE CALLER COUNT BYTES.
totals() {
	./list-objects "$TRACE" | awk '$1 == "totals" && $2 ~ /make_/ {
			count[$2 " " $3] += $4; bytes[$2 " " $3] += $5 }
		END { for (site in count) print site, count[site], bytes[site] }
	' | sort
}

# counts ROUNDS CALLER WORD OPTION...
counts() {
	record "${@:4}" -- ./program "$1" "$3" || return
	same totals "make_array $2 $1 $((15 * $1))
make_grown $2 $1 $((700 * $1))
make_varied $2 $1 $((24 * $1))" "$(totals)"
}

compile program hazards/allocations.c
for mode in "${MODES[@]:1}"; do
	use_mode "$mode"
	rounds=100000
	[ "$mode" != full ] || rounds=20000
	check "$mode, under signals" counts $rounds main signals "${SAMPLING[@]}"
done
check "outside a guard too" counts 5000 main - --function ignore --callees
check "unwind tables that lead astray cost only the callers" counts 100 - astray

compile program hazards/allocations.c -static
check "a static program" counts 5000 main -

# names OBJECT COMMAND...: every touch by a use_ function that is seen there.
names() {
	record --mode full -- "${@:2}" >/dev/null &&
		./list-objects "$TRACE" | grep "^touch use_${1%% *} " | sort -u >found
	grep -x "touch use_$1" found && (($(wc -l <found) == 1))
}

compile churn allocations/churn.cc -O0 -static
check "static C++ without optimisation, where new throws" \
	names "vector heap make_vector turn" ./churn 20 1

if have gfortran; then
	gfortran -O1 -fno-inline -g -o grid "$WORKLOADS/allocations/grid.f90"
	check "Fortran's allocate" names "grid heap grids::make_grid .*" ./grid
else
	skip "Fortran's allocate" "gfortran is not installed"
fi
