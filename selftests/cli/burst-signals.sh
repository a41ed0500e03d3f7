#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Signals, faults and job control look to the target as they do natively.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

workload self-sampling hazards/self-sampling.c
unharmed "handlers see only native PCs" "$(saw churn)" ./self-sampling

workload faults hazards/faults.c
unharmed "SIGSEGV, SIGFPE and SIGILL recovery" "$(saw churn)" ./faults

workload job-control hazards/job-control.c
unharmed "SIGSTOP and SIGCONT" "$(saw churn)" ./job-control

workload fatal hazards/fatal.c
for death in abort:134 kill:137 fault:139; do
	EXPECT_STATUS=${death#*:} in_every_mode launched \
		"death by ${death%:*}" "$(saw churn)" ./fatal "${death%:*}"
done

workload unwinding hazards/unwinding.cc
for means in exception longjmp swapcontext pthread_cancel; do
	unharmed $means "$(saw churn)" ./unwinding $means
done

workload storm hazards/storm.c
in_every_mode launched "a storm of signals" \
	"$(unseen signal) or $(saw churn)" ./storm
