#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `msctl record` stands in for its command, whatever becomes of the recording.

# shellcheck source=session/lib.sh
. "$(dirname "$0")/session/lib.sh"
ulimit -c 0

RECORD=("$MSCTL" record -o /dev/null)

said=$("$MSCTL" record --no-objects -- ./target 2>&1 >out)
check_eq "status and output pass through" "0 done 0 0" "$? $(cat out)"
check_match "one line says what was written, and by which source" \
	$'^msctl: wrote [0-9,]+ accesses[^\n]* to memsamp.mst[^\n]*source burst \\([^\n]*$' "$said"
check "the trace is complete and counted" report_is memsamp.mst \
	'.complete and .source == "burst" and .accesses.value >= 2 * 65536'
check_eq "the summary counts what the file holds" \
	"$(jq '.seen.loads + .seen.stores' report.json)" \
	"$(grep -o 'wrote [0-9,]*' <<<"$said" | tr -dc 0-9)"

"$MSCTL" record -o ratio.mst --ratio 2% --window 100 ./target >/dev/null 2>&1
check "the ratio is kept in the file" report_is ratio.mst '.ratio.requested == 0.02'
for pair in loads:stores stores:loads; do
	"$MSCTL" record -o event.mst --event "${pair%:*}" --mode full ./target >/dev/null 2>&1
	check "--event ${pair%:*}" report_is event.mst \
		".seen.${pair%:*} >= 65536 and (.seen.${pair#*:} // 0) == 0"
done

# What the command is given

check_eq "stdin passes through" hello "$(echo hello | "${RECORD[@]}" cat 2>/dev/null)"
check_eq "the command's options are its own" "-o --help" \
	"$("${RECORD[@]}" echo -o --help 2>/dev/null)"
check_eq "the environment is untouched" $'A=1\nB=2\nMEMSAMP_RUNTIME_DIR='"$MEMSAMP_RUNTIME_DIR" \
	"$(env -i A=1 B=2 MEMSAMP_RUNTIME_DIR="$MEMSAMP_RUNTIME_DIR" "${RECORD[@]}" env 2>/dev/null)"

signal_state() {
	env --ignore-signal=CHLD,HUP --default-signal=PIPE --block-signal=USR2 "$@" \
		grep -E '^Sig(Blk|Ign)' /proc/self/status 2>/dev/null
}
check_eq "the signal mask and actions are untouched" \
	"$(signal_state)" "$(signal_state "${RECORD[@]}")"

descriptors() {
	"$@" ls /proc/self/fd 7</dev/null <&- 2>&-
}
check_eq "descriptors are untouched, closed ones too" \
	"$(descriptors)" "$(descriptors "${RECORD[@]}")"

closes_its_output() {
	"${RECORD[@]}" sh -c 'exec >&-; until [ -e seen ]; do sleep 0.1; done' |
		{ timeout 20 cat; status=$?; touch seen; exit $status; }
}
check "a reader sees the command close its output" closes_its_output

# How it ends

"${RECORD[@]}" sh -c 'exit 42' 2>/dev/null
check_eq "an exit status" 42 $?
for signal in TERM SEGV KILL; do
	check_eq "death by SIG$signal is ours too" "$(kill -l $signal)" \
		"$(perl -e 'system @ARGV; print $? & 255' "${RECORD[@]}" sh -c "kill -$signal \$\$" 2>/dev/null)"
done

printf 'echo plain\n' >script
printf '#!/no/such/shell\n' >orphan
check_refusal "a missing command" 127 'not found' "${RECORD[@]}" no-such-command
check_refusal "a file that may not be run" 126 'denied' "${RECORD[@]}" ./script
check_refusal "a folder" 126 'directory' "${RECORD[@]}" /
chmod +x script orphan
check_refusal "a missing interpreter" 127 'interpreter' "${RECORD[@]}" ./orphan
check_eq "a script without #!" plain "$("${RECORD[@]}" ./script 2>/dev/null)"

leaves_a_daemon() {
	timeout 60 "$MSCTL" record -o daemon.mst sh -c \
		'./target hold >/dev/null & until [ -s hold ]; do sleep 0.1; done' || return
	is_untraced "$(cat hold)" && rm hold && report_is daemon.mst .complete
}
check "a child that outlives the command is let go" leaves_a_daemon

# Signals and kills

# Sets FRONT, which leads a process group, TARGET and COLLECTOR.
begin() {
	rm -f hold held.mst out err
	setsid env --default-signal "$MSCTL" record -o held.mst ./target hold >out 2>err &
	FRONT=$!
	wait_until test -s hold && wait_until has_samples || return
	TARGET=$(cat hold)
	COLLECTOR=$(sessions '.[0].id')
}

# ends_with OUTPUT
ends_with() {
	rm hold
	wait "$FRONT" && cat out err && [ "$(cat out)" = "$1" ]
}

has_no_pending_signal() {
	grep -q '^ShdPnd:.0*$' "/proc/$1/status"
}

has_counted() {
	(($(wc -l <hold) > $1))
}

# signals PREFIX: to the front, or with "-" to its group.
signals() {
	local sent=0
	begin || return
	for signal in INT USR1 INT; do
		kill -$signal -- "$1$FRONT"
		wait_until has_no_pending_signal "$FRONT"
		wait_until has_counted $((++sent))
		# Time for a duplicate to come.
		sleep 0.3
	done
	ends_with "done 2 1" && is_whole held.mst
}
check "signals to msctl alone reach the command" signals ""
check "signals to the group reach it once" signals -

terminated() {
	begin && kill "$FRONT"
	wait "$FRONT"
	[ $? = 143 ] && is_whole held.mst
}
check "SIGTERM ends the command, and the file is complete" terminated

collector_is_apart() {
	begin || return
	ls -l "/proc/$COLLECTOR/fd" >open
	read -r _ name _ _ _ session _ <"/proc/$COLLECTOR/stat"
	ends_with "done 0 0" && [ "$name $session" = "(msctl) $COLLECTOR" ] &&
		! grep -E "$TMP/(out|err|script)\$" open
}
check "the collector has its own session and none of our files" collector_is_apart 9<script

has_flushed() {
	report_is held.mst '.seen.windows > 0'
}
collector_killed() {
	begin && wait_until has_flushed && kill -KILL "$COLLECTOR" &&
		wait_until grep -q 'collector was killed' err
	ends_with "done 0 0" && has_sessions 0 &&
		report_is held.mst '.complete == false and .seen.windows > 0'
}
check "a killed collector leaves the command and a useful file" collector_killed

killed_at() {
	gcc -shared -fPIC -DCALL="$1" -o die.so "$WORKLOADS/session/die-early.c"
	LD_PRELOAD=$TMP/die.so timeout 60 "$MSCTL" record -o "$1.mst" \
		sh -c './target; exit 7' >out 2>err
	[ $? = 7 ] && grep 'done' out && grep 'collector was killed' err &&
		has_sessions 0 && report_is "$1.mst" '.complete == false'
}
for call in setsid listen timerfd_settime; do
	check "so does one killed as it starts, in $call" killed_at $call
done

front_killed() {
	begin && kill -KILL "$FRONT" && wait_until has_ended "$COLLECTOR" &&
		is_untraced "$TARGET" && is_whole held.mst || return
	rm hold
	wait_until grep -q 'done' out
}
check "if msctl is killed, the collector stops cleanly" front_killed

stopped_early() {
	begin && "$MSCTL" stop && is_untraced "$TARGET" && is_whole held.mst &&
		ends_with "done 0 0"
}
check "stop ends the recording and not the command" stopped_early

timed_out() {
	rm -f hold err
	"$MSCTL" record -o short.mst --duration 300ms ./target hold >out 2>err &
	FRONT=$!
	wait_until grep -q wrote err && wait_until test -s hold &&
		is_untraced "$(cat hold)" && ends_with "done 0 0" &&
		report_is short.mst .complete
}
check "so does --duration" timed_out

# runs_anyway REGEX OPTION...: says why, then runs the command once.
runs_anyway() {
	echo in | "$MSCTL" record --or-run "${@:2}" -- sh -c 'cat; exit 7' >out 2>err
	test $? = 7 && test "$(cat out)" = in && test "$(wc -l <err)" = 1 &&
		grep "$1" err
}
check "--or-run runs the command without a source" \
	runs_anyway "no source" --mode timed --budget 2
check "and without a file" runs_anyway missing/t.mst -o missing/t.mst --mode timed
check "and with options that contradict" runs_anyway callees --callees
