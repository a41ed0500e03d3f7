#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --function, --callees and --roi record what they name and nothing else.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

ARRAYS='outside|inside|in_[a-z]+'

# filled PROGRAM: each array that $TRACE touches, as NAME=ACCESSES.
filled() {
	local start size name
	accesses >found
	nm -S "$1" | grep -E " ($ARRAYS)\$" | while read -r start size _ name; do
		seq $((0x$start)) 8 $((0x$start + 0x$size - 1)) |
			xargs printf "0x%x,$name\n"
	done >elements
	awk -F, 'NR == FNR { array[$1 ""] = $2; next }
		($2 "") in array { count[array[$2 ""]]++ }
		END { for (name in count) print name "=" count[name] }
	' elements found | sort | xargs
}

# guarded PROGRAM ARRAYS OPTION...: full fills just ARRAYS, and counted sees as
# many accesses as full, give or take what OpenMP's threads do while they wait.
guarded() {
	local total
	record --mode full "${@:3}" -- "$1" &&
		same "arrays filled" "$2" "$(filled "$1")" || return
	total=$(wc -l <found)
	record --mode counted --ratio 1/10 --window 50 "${@:3}" -- "$1" || return
	if [[ $2 =~ inside|in_parallel ]]; then
		report_has ".accesses.value >= ${2##*=}" &&
			[[ $(filled "$1") != *outside* ]]
	else
		total_is "$total"
	fi
}

timed_stays_inside() {
	record --mode timed --ratio 1/100 --window 500 --function chosen -- \
		./functions 100000 || return
	same "arrays filled" in_chosen "$(filled functions | sed 's/=[0-9]*//g')"
}

unknown_function_is_named() {
	record --function misspelt -- ./functions 2>&1 | grep misspelt
}

compile functions guards/functions.c -fopenmp -no-pie

check "--function" guarded ./functions in_chosen=1000 --function chosen
check "--function twice" guarded ./functions "in_chosen=1000 in_other=1000" \
	--function chosen --function other
check "--function finds inlined copies" guarded ./functions in_inlined=2000 \
	--function inlined
check "--function finds OpenMP bodies" guarded ./functions in_parallel=1000 \
	--function parallel
check "--callees" guarded ./functions "in_callee=1000 in_chosen=1000" \
	--function chosen --callees
check "--callees ends at a longjmp" guarded ./functions in_callee=1000 \
	--function escaping --callees
check "--function in timed mode" timed_stays_inside
check "a function that never appears is named" unknown_function_is_named

# marks_are PROGRAM REGEX: both marks are there, and only in that form.
marks_are() {
	objdump -d "$1" | grep '0x6d73b3e[12]' >marks
	grep -q 6d73b3e1 marks && grep -q 6d73b3e2 marks && ! grep -vE "$2" marks
}

# regions NAME MARK SOURCE [FLAG...]
regions() {
	compile regions "guards/$3" -fopenmp -no-pie "${@:4}"
	check "$1: the marks are single instructions" marks_are regions "$2"
	check "$1: --roi" guarded ./regions inside=4000 --roi
}

NOP='0f 1f 80 e[12] b3 73 6d'
STORE='movl +[$]0x6d73b3e[12],'

for level in -O0 -O3; do
	regions "C $level" "$NOP" regions.c $level
	CC=${CXX:-g++} regions "C++ $level" "$NOP" regions.c $level
	if have gfortran; then
		regions "Fortran $level" "$STORE" regions.F90 $level
	else
		skip "Fortran $level" "gfortran is not installed"
	fi
done

marks_alone_change_nothing() {
	record --mode full -- ./regions &&
		same "arrays filled" "inside=4000 outside=5000" "$(filled regions)"
}

compile regions guards/regions.c -fopenmp -no-pie
check "without --roi, marks change nothing" marks_alone_change_nothing
check_refusal "--roi cannot be timed" 2 'roi' \
	record --roi --mode timed -- ./regions
