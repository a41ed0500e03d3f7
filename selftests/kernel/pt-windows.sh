#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# What the pt source makes of ratios, stores, guards, losses, and no counter.
#
# boot: x86-6.12 --model
# programs: traced

# shellcheck source=lib/pt.sh
. "$WORK/pt.sh"

instrument loads
instrument all --stores

record --source pt --ratio 1/10 --seed 1 --window 32 -- ./all run 32
check_match "sampled windows hold exactly the loads and stores" \
	"^wrong=0 threads=2 " "$(verdict 3)"
check "the ratio is the requested one" is_between 2700 3900 "$(number packets= said)"
# Each of the 64 chunks has 385 addresses, and 128 implied loads.
check "the weights add up to the program's accesses" is_between 28000 37000 "$(weights)"

record --source pt --ratio 1 --function walk1 --function walk3 -- ./loads run 8
check_match "--function keeps those functions, whole" \
	"^wrong=0 threads=2 accesses=2048 gaps=0 " "$(verdict 2 10)"

set_model pt_overflow 300
record --source pt --ratio 1 -- ./loads run 8
set_model pt_overflow 0
overflows=$(cat /sys/kernel/debug/memsamp/pt_overflows)
check_match "no window goes on over an overflow" "^wrong=0 .* gaps=[1-9]" "$(verdict 2)"
report
check_eq "each of the model's overflows is counted" "$overflows $overflows" \
	"$(number overflows= said) $(number 'lost:[{]records:' json)"

set_model pt_error 500
record --source pt --ratio 1 --window 100 -- ./loads run 8
set_model pt_error 0
check_match "tracing goes on after errors" "^wrong=0 .* gaps=[1-9]" "$(verdict 2)"
check_match "which are counted" "lost" "$(cat said)"

set_model perf_busy 1
check_match "doctor tells how to free the counter" "by time.*nmi_watchdog=0" \
	"$(msctl doctor | grep '^pt')"
record --source pt --ratio 1/2 --window 64 -- ./loads run 16
check_match "without a counter, the user is told" "no load counter" "$(cat said)"
check_match "timed windows are exact too" "^wrong=0 .* accesses=[1-9]" "$(verdict 2)"
report
check_match "their weights are times, and the ratio is unknown" \
	"weight_unit:nanoseconds,.*actual:null" "$(cat json)"
