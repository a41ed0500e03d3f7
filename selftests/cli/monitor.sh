#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Continuous sampling: rotation, the cap on disk space, metrics and settings.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

MONITOR=$ROOT/scripts/monitor/memsamp-monitor

while read -r pattern line; do
	printf 'TARGET=all\n%s\n' "$line" >bad.conf
	check_refusal "the setting $line" 2 "$pattern" "$MONITOR" bad.conf
done <<-'END'
	bad.conf:2:.not.NAME=VALUE SPEED=3
	set.TARGET TARGET=everything
	whole.number DISK_MIB=1G
	absolute FOLDER=traces
	file's.name METRICS=/
	no.process TARGET=pid:99999999
END
printf 'TARGET=all\nROTATE=soon\n' >bad.conf
said=$("$MONITOR" bad.conf 2>&1)
check_match "an option that msctl does not take" "^2 .*bad --duration" "$? $said"

needs_burst
if ! is_root && [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" != 0 ]; then
	skip_all "Yama forbids attaching"
fi

cc -O2 -g -o 'ser"ver' "$WORKLOADS/cluster/server.c" || exit 1
'./ser"ver' &
server=$!

# start_monitor SETTING...: as an editor on Windows would save them.
start_monitor() {
	printf '\xef\xbb\xbf' >monitor.conf
	printf '%s\r\n' "# A comment" "" "TARGET = pid:$server  # Another" "FOLDER=\"$TMP/the traces\" # A third" \
		"METRICS=$TMP/figures.prom" "$@" >>monitor.conf
	: >monitor.err
	"$MONITOR" monitor.conf 2>monitor.err &
	monitor=$!
}

stop_monitor() {
	kill $monitor
	wait $monitor
}

# Until a third trace has begun, and a finished one had samples.
has_rotated() {
	local files=("the traces"/memsamp-2*.mst)
	((${#files[@]} >= 3)) && cp figures.prom seen.prom && grep -q function_share seen.prom
}

mkdir "the traces"
for day in 1 2 3; do
	truncate -s 3M "the traces/memsamp-1999010${day}T000000.000Z.mst"
done
truncate -s 20M "the traces/mine.mst"
start_monitor ROTATE=500ms "OPTIONS=--mode counted --ratio 1/1000" DISK_MIB=10
WAIT_SECONDS=60 check "traces rotate" wait_until has_rotated
stop_monitor
check_eq "it stops cleanly, and leaves no session" "0 0" \
	"$? $("$MSCTL" status --json | jq '.sessions | length')"
check_eq "the oldest traces make room, and other files stay" \
	"memsamp-19990102T000000.000Z.mst memsamp-19990103T000000.000Z.mst mine.mst" \
	"$(cd "the traces" && echo memsamp-1* mine*)"
check_eq "every trace is whole" true "$(for file in "the traces"/memsamp-2*.mst; do
	"$MSCTL" report --json "$file" | jq .complete
done | sort -u)"

LABEL='[a-z_]+="([^"\\]|\\.)*"'
check_eq "each line of metrics follows Prometheus's grammar" "" "$(grep -Ev \
	"^(# HELP [a-z_]+ .+|# TYPE [a-z_]+ gauge|[a-z_]+(\{$LABEL(,$LABEL)*\})? [0-9.e+-]+)$" seen.prom)"
check_eq "no series comes twice" "" "$(sed 's/ [^ ]*$//' seen.prom | sort | uniq -d)"
check "the hottest function is there, with its module's name escaped" grep -E \
	'^memsamp_function_share_ratio\{function="main",module=".*ser\\"ver",of="accesses",bound="estimate"\} (1|0\.9)' \
	seen.prom
last=$(printf '%s\n' "the traces"/memsamp-2*.mst | tail -n 1)
check_eq "the figures are those of the last trace" \
	"memsamp_recording 0 memsamp_seen_accesses $("$MSCTL" report --json "$last" | jq .seen.accesses)" \
	"$(grep -E '^memsamp_(recording|seen_accesses) ' figures.prom | paste -sd ' ')"

rm -r "the traces"
kill $server
'./ser"ver' at-random &
server=$!
wait_until grep -q at-random /proc/$server/cmdline
start_monitor "OPTIONS=--mode full" DISK_MIB=1
WAIT_SECONDS=120 check "a trace that outgrows its part of the cap ends" \
	wait_until grep -q "too large" monitor.err
stop_monitor
check_eq "at that size" 262144 "$(stat -c %s "the traces"/*.mst | head -n 1)"
check "and the target lives on" kill -0 $server

start_monitor
wait_until grep -q "^memsamp_recording 1" figures.prom
kill $server
wait $monitor
check_eq "it ends with a pid, which a stranger may get next" \
	"0 memsamp-monitor: process $server has exited" "$? $(tail -n 1 monitor.err)"

# records PID
records() {
	[[ $("$MSCTL" status --json) = *"\"pid\": $1,"* ]]
}

# The first of this name is never reaped.
name="é) $$"
cp 'ser"ver' "$name"
("./$name" & echo $! >first && exec sleep 1000) &
wait_until test -s first && wait_until grep -qxF "$name" "/proc/$(<first)/comm"
start_monitor "TARGET=command:$name"
WAIT_SECONDS=60 check "it finds a process by an odd name" wait_until records "$(<first)"
"./$name" &
second=$!
wait_until grep -qxF "$name" /proc/$second/comm
kill "$(<first)"
WAIT_SECONDS=60 check "and when that exits, the next" wait_until records $second
stop_monitor

start_monitor "TARGET=command:no such name"
check "it waits for a target that is not there" wait_until grep -q "waiting: no process" monitor.err
stop_monitor
check_eq "and can be stopped meanwhile" "0 memsamp_recording 0" \
	"$? $(grep ^memsamp_recording figures.prom)"
