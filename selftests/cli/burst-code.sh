#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Code that is hard to move: it must run correctly, translated or not.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

workload short-threads hazards/short-threads.c
unharmed "many short threads" ".seen.threads > 1 and $(saw churn)" \
	./short-threads

workload own-gs hazards/own-gs.c
for means in arch_prctl wrgsbase; do
	unharmed "GS set by $means" "$(saw churn)" ./own-gs $means
	in_every_mode launched "GS reads as zero before $means" "$(saw churn)" \
		./own-gs $means unset
done

workload flags hazards/flags.S
unharmed "carry chains and the red zone" "$(saw carry_chain)" ./flags

workload far-data hazards/far-data.c -no-pie -Wl,--section-start=.far=0x7ff00000
unharmed "far RIP-relative operands" "$(saw workload_round)" ./far-data

for section in __rseq_cs .data; do
	workload rseq hazards/rseq.c -DDESCRIPTORS="\"$section\""
	unharmed "rseq described in $section" \
		"$(saw churn) or $(unseen rseq)" ./rseq
done

workload changing-code hazards/changing-code.c
for place in rwx flipped aliased own-text; do
	WORKLOAD_MS=100 unharmed "self-modifying code, $place" \
		"$(saw adder_start) or $(unseen jit)" \
		./changing-code $place
done

workload odd-instructions hazards/odd-instructions.c
for instruction in int3 far-return xbegin; do
	unharmed $instruction "$(saw churn) or $(unseen instruction)" \
		./odd-instructions $instruction
done

workload shadow-stack hazards/shadow-stack.c
in_every_mode launched "shadow stack" "$(unseen shadow_stack)" ./shadow-stack

assemble 32-bit hazards/32-bit.S -m32
if ./32-bit 2>/dev/null || (($? != 32)); then
	skip "exec of a 32-bit program" "the kernel runs none"
else
	EXPECT_STATUS=32 in_every_mode launched "exec of a 32-bit program" \
		"$(unseen 32bit)" env ./32-bit
fi
