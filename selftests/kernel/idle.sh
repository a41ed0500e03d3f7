#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Without a session, none of the module's code runs.
#
# boot: x86-6.1 x86-6.12
# programs: known

# shellcheck source=lib/step.sh
. "$WORK/step.sh"

TRACING=/sys/kernel/tracing

# Prints the module's functions that run during switches, forks, execs and signals.
functions_called() {
	: >$TRACING/trace
	echo 1 >$TRACING/tracing_on
	known walk 100
	sh -c 'trap : USR1; kill -USR1 $$; kill -SEGV $$' 2>/dev/null
	echo 0 >$TRACING/tracing_on
	awk '!/^#/ && !seen[$(NF - 1)]++ { print $(NF - 1) }' $TRACING/trace | xargs
}

check_idle() {
	check_eq "$1, no hook is called" "" "$(functions_called 2>/dev/null)"
	check_eq "$1, no timer is set" "" "$(grep memsamp /proc/timer_list)"
}

echo 0 >$TRACING/tracing_on
echo 16 >$TRACING/buffer_size_kb
echo ':mod:memsamp' >$TRACING/set_ftrace_filter
echo function >$TRACING/current_tracer

check_idle "once loaded"
msctl start --source step --all --ratio 1/100000000 -o trace.mst >/dev/null 2>&1
check_match "a session's hooks do show" on_switch "$(functions_called 2>/dev/null)"
check "and so does its timer" wait_until grep -q memsamp /proc/timer_list
msctl stop --all 2>/dev/null
wait_until module_is_unused
check_idle "after the session"

echo nop >$TRACING/current_tracer
: >$TRACING/set_ftrace_filter
echo 1 >$TRACING/tracing_on
