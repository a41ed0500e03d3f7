#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# gdb attaches to a process that is being stepped, and neither notices the other.
#
# boot: x86-6.12
# programs: hazards/survivor
# tools: gdb
# files: /usr/lib/python3.11/encodings

# shellcheck source=lib/step.sh
. "$WORK/step.sh"

# Debian's gdb does not start without that part of its Python.
{ have gdb && [ -d "$WORK/encodings" ]; } || skip_all "the host has no gdb of Debian 12"

native=$(WORKLOAD_MS=0 survivor)
WORKLOAD_HOLD=$TMP/hold survivor >held.out &
target=$!
wait_until test -e hold
start_step --pid $target -o trace.mst 2>/dev/null

# shellcheck disable=SC2016 # These are gdb's variables.
PYTHONPATH=$WORK gdb -nx -batch -readnever -iex 'set auto-solib-add off' -p $target \
	-ex 'print $eflags & 0x100' -ex 'stepi 20' -ex 'break churn' -ex continue \
	-ex 'print $eflags & 0x100' -ex detach >gdb.out 2>&1
check "gdb stops at its breakpoint" grep -q '^Breakpoint 1, ' gdb.out
check_eq "and never sees the trap flag" "0 0" "$(sed -n 's/^[$][12] = //p' gdb.out | xargs)"

rm hold
wait $target
check_eq "the target ends with the right result" "0 $native" "$? $(cat held.out)"
wait_until module_is_unused
check_eq "and is in the trace" $target "$(pids_in trace.mst)"
