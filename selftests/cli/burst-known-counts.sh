#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Assembly programs that state their own accesses, against burst and the oracle.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

# stated PROGRAM: its .expect section as ip,addr,size,kind.
stated() {
	: >stated.bin
	objcopy --dump-section .expect=stated.bin "$1" copy 2>/dev/null
	od -An -v -w32 -tu8 stated.bin | awk '{
		printf "0x%x,0x%x,%s,%s\n", $1, $2, $3 ? $3 : "any",
			$4 ? "store" : "load" }'
}

# Compares stdin with the file "expected", where a size may be "any".
as_stated() {
	awk -F, -v OFS=, '
		(getline row <"expected") > 0 && row ~ /,any,/ { $3 = "any" } 1
	' >found
	same_lines expected found
}

oracle_agrees() {
	./oracle stepped "$1" && as_stated <stepped
}

full_agrees() {
	record --mode full -- "$1" && accesses | as_stated &&
		total_is "$(wc -l <expected)"
}

counted_agrees() {
	record --mode counted --ratio 1/10 --window 16 -- "$1" &&
		total_is "$(wc -l <expected)"
}

# verify NAME SOURCE [FLAG...]
verify() {
	assemble program "exact/$2" "${@:3}"
	stated program >expected
	check "$1: oracle" oracle_agrees ./program
	check "$1: full" full_agrees ./program
	check "$1: counted" counted_agrees ./program
}

# verify_with CPU_FLAG NAME SOURCE
verify_with() {
	if cpu_has "$1"; then
		verify "${@:2}"
	else
		skip "$2" "the CPU lacks $1"
	fi
}

compile oracle tools/oracle.c -lZydis

for count in 0 1 2; do
	verify "$count accesses" few.S -DACCESSES=$count
done
verify "loads, stores and both" plain.S
verify "stack operations" stack.S
verify "indirect branches" indirect.S
verify "addressing modes" addressing.S
verify "every register" registers.S
verify "string instructions" strings.S
verify "hints are not accesses" no-access.S
verify "signal handlers and a retried fault" signal.S
verify_with xsave "xsave and xrstor" xsave.S
verify_with avx2 "masked moves" masked.S
verify_with avx2 "gathers" gather.S

family_is_traced() {
	record --mode full -- ./family </dev/null || return
	accesses | sort >found
	same_lines expected found &&
		report_has '.seen.threads >= 4' &&
		same processes 3 "$("$MSCTL" dump "$TRACE" | tail -n +2 |
			cut -d, -f2 | sort -u | wc -l)"
}

assemble family exact/family.S
stated family | sort >expected
check "thread, fork, vfork and exec: full" family_is_traced
check "thread, fork, vfork and exec: counted" counted_agrees ./family </dev/null

exact_under_timer() {
	record "$@" -- ./timer >count &&
		total_is "$(od -An -tu8 count)"
}

assemble timer exact/timer.S
check "signals at any instruction: full" exact_under_timer --mode full
check "signals at any instruction: counted" exact_under_timer \
	--mode counted --ratio 1/10 --window 100

assemble timer exact/calls.S
for mode in "${MODES[@]:1}"; do
	use_mode "$mode"
	check "signals within calls and returns: $mode" exact_under_timer \
		"${SAMPLING[@]}"
done
use_mode counted
for tune in amd generic; do
	MEMSAMP_TUNE=$tune check "the same in the code for $tune processors" \
		exact_under_timer "${SAMPLING[@]}"
done

# A loop that never tests its budget would get no window.
loops_are_sampled() {
	record --mode counted --ratio 1/100 --window 100 -- ./loops &&
		total_is 1200000 &&
		report_has '[.functions[].share | select(. > 0.15 and . < 0.18)] |
			length == 6'
}

assemble loops exact/loops.S
check "every shape of loop gets its windows" loops_are_sampled
check_match "a run that gets none says what to try" "wrote 0 accesses.*higher --ratio" \
	"$(record --mode counted --ratio 1/1000000 --seed 1 -- ./loops 2>&1)"
