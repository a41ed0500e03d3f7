#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No system call is cut short, whatever triggers the windows.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

compile deny-perf tools/deny-perf.c
workload system-calls hazards/system-calls.c

for denial in "" ./deny-perf; do
	WRAP=(${denial:+"$denial"})
	for option in plain blocked sigchld; do
		unharmed "epoll and pipes, $option${denial:+, perf denied}" \
			"$(saw churn)" ./system-calls $option
	done
done
WRAP=()

workload i386-calls hazards/i386-calls.c
in_every_mode launched "calls through int 0x80" \
	"$(saw churn) or $(unseen instruction)" ./i386-calls

workload sleeper hazards/sleeper.c
for act in limit overlay; do
	in_every_mode launched "$act, beside a sleeping thread" "$(saw churn)" \
		./sleeper $act
done
