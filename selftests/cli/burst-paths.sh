#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The instructions on the windows' paths, against a stepped run.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

fix_addresses
compile oracle tools/oracle.c -lZydis
reader read-paths

step() {
	"${WRAP[@]}" ./oracle -i expected ./program >native.out
}

paths() {
	record "$@" -- ./program >target.out && ./read-paths "$TRACE" >found
}

is_whole() {
	paths --mode full "$@" && same_lines expected found
}

# Each run of windows is a stretch of the stepped run, later than the last.
are_stretches() {
	paths "$@" || return
	awk -v RS= '
		NR == 1 { run = $0; next }
		!(at = index(run, $0)) { print "not in the run:\n" $0; exit 1 }
		{ run = substr(run, at + 1) }
		END { if (NR < 20) exit 1 }
	' expected found
}

for source in plain stack indirect strings signal; do
	assemble program "exact/$source.S"
	step
	check "$source.S: every instruction" is_whole
done

for source in masked gather; do
	if cpu_has avx2; then
		assemble program "exact/$source.S"
		step
		check "$source.S: every instruction" is_whole
		check "$source.S: in windows that split the lanes" \
			is_whole --window 7
	else
		skip "$source.S" "the CPU lacks avx2"
	fi
done

compile program exact/library-calls.c -static -lm
step
check "a C program: every instruction" is_whole
check "a C program: in short windows" is_whole --window 7
check "a C program: counted windows" are_stretches --ratio 1/10 --window 30

assemble program exact/idle.S -DROUNDS=9000
step
check "loops without accesses" is_whole

is_abridged() {
	paths --mode full && total_is 3 && (($(wc -l <found) < 2000000))
}

assemble program exact/idle.S -DROUNDS=5000000
check "endless ones are abridged, and no access is lost" is_abridged

# Only the handler's instructions may lie between those of the loop.
loop_is_unbroken() {
	local handler
	paths --mode full || return
	handler=$(nm program | awk '$3 == "on_alarm" { print $1 }')
	awk -v handler="$(printf %#x "0x$handler")" '
		$1 "" >= handler "" || $1 "" == last { next }
		{ edge[last, $1]++ || sources[$1]++ && joins++; last = $1 "" }
		END { print joins " joins"; exit joins != 1 }
	' found
}

assemble program exact/timer.S
check "signals at any instruction lose and repeat none" loop_is_unbroken

stays_in_chosen() {
	local start size
	read -r start size _ < <(nm -S program | grep ' chosen$')
	record "$@" --function chosen -- ./program "$ROUNDS" &&
		./read-paths "$TRACE" >found && [ -s found ] || return
	! awk -v from="$(printf %#x "0x$start")" \
		-v to="$(printf %#x $((0x$start + 0x$size)))" \
		'NF && ($1 "" < from "" || $1 "" >= to "")' found | grep -m 5 .
}

compile program guards/functions.c -fopenmp -no-pie
ROUNDS=1 check "a guard keeps other code off the path" stays_in_chosen \
	--mode full
ROUNDS=100000 check "in timed mode too" stays_in_chosen --mode timed \
	--ratio 1/100 --window 500
