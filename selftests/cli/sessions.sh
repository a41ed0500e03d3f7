#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# start, status and stop, with several sessions and several users.

# shellcheck source=session/lib.sh
. "$(dirname "$0")/session/lib.sh"

# spawn HOLD [WRAPPER...]: sets TARGET.
spawn() {
	"${@:2}" ./target "$1" >"$1.out" &
	TARGET=$!
	wait_until test -s "$1"
}

start() {
	"$MSCTL" start "$@" 2>/dev/null
}

spawn one
one=$TARGET
spawn two
two=$TARGET

id=$(start --pid "$one" --ratio 1/100 -o one.mst)
check_match "start prints an id and lets go of stdout" '^[0-9]+$' "$id"
check "sampling goes on" wait_until has_samples
check_eq "status --json describes it" \
	"$id $one burst timed 0.01 0 ./target one $(pwd -P)/one.mst true" \
	"$(sessions '.[] | [.id, .pid, .source, .mode, .ratio.requested, .lost.records,
		.command, .file, .ratio.actual > 0] | map(tostring) | join(" ")')"
check_match "and so does its table" \
	"REQUESTED +ACTUAL.*$id +$one +burst +timed .* 1/100 +1/[0-9.]+ .* one.mst" \
	"$("$MSCTL" status)"
check_refusal "a second session for that process" 1 "session $id is already" \
	"$MSCTL" start --pid "$one" -o again.mst
check_refusal "or for that file" 1 'another session' "$MSCTL" start --pid "$two" -o one.mst
check_refusal "a missing process" 1 '2147483647' "$MSCTL" start --pid 2147483647

other=$(start --pid "$two" -o two.mst)
said=$("$MSCTL" stop 2>&1)
check_match "a bare stop lists several sessions" "^2 .*$id .*$other |^2 .*$other .*$id " "$? $said"
check "and ends none" has_sessions 2
check_refusal "stop ID" 0 "session $id: wrote" "$MSCTL" stop "$id"
check "the file is complete at once" is_whole one.mst
check "the target is no longer traced" is_untraced "$one"
check_eq "the other session goes on" "$other" "$(sessions '.[].id')"
check_refusal "stop --pid" 0 "session $other: wrote" "$MSCTL" stop --pid "$two"

start --pid "$one" -o one.mst >/dev/null
start --pid "$two" -o two.mst --function work --callees >/dev/null
check_eq "--callees makes it counted" counted "$(sessions ".[] | select(.pid == $two).mode")"
check "stop --all" "$MSCTL" stop --all
check_eq "leaves nothing behind" "" "$(find "$MEMSAMP_RUNTIME_DIR" ! -type d)"

# Sessions that end by themselves

id=$(start --pid "$one" --duration 200ms -o short.mst)
check "--duration ends it" wait_until has_ended "$id"
check_refusal "status tells of it" 0 "session $id: wrote.*--duration" "$MSCTL" status
check_eq "once" "No session is recording." "$("$MSCTL" status 2>&1)"
check_refusal "stop still finds it" 0 "session $id: wrote" "$MSCTL" stop
check_refusal "once" 1 'no session' "$MSCTL" stop

id=$(start --pid "$one" -o term.mst)
kill "$id"
wait_until has_ended "$id"
check_refusal "SIGTERM ends it" 0 'signal' "$MSCTL" stop "$id"
check "with a complete file" report_is term.mst .complete

id=$(start --pid "$one" -o killed.mst)
kill -STOP "$id"
check_refusal "status does not hang on a stopped collector" 0 'does not answer' "$MSCTL" status
kill -KILL "$id"
wait_until has_ended "$id"
check "a killed one is no longer listed" has_sessions 0
check_eq "its socket is reaped" "" "$(find "$MEMSAMP_RUNTIME_DIR" -type s)"
check_refusal "stop says what happened" 1 'killed.*killed.mst' "$MSCTL" stop --pid "$one"

mkfifo pipe
head -c 1000 pipe >/dev/null &
id=$(start --pid "$one" --mode full -o pipe)
check "a write error ends it" wait_until has_ended "$id"
check_refusal "and makes stop fail" 1 'cannot write pipe: Broken pipe' "$MSCTL" stop

id=$(start --pid "$one" -o $'odd\xff\n.mst')
check_eq "a name that is not UTF-8 does not spoil the JSON" "$id" "$(sessions '.[].id')"
rm one
wait "$one"
check_eq "the target came through all that" "0 done 0 0" "$? $(cat one.out)"
check "its exit ends the session" wait_until has_ended "$id"
check_refusal "as stop says" 0 'ended with its target' "$MSCTL" stop

# Users

mkdir -p "shared/memsamp-$(id -u)"
chmod 777 "shared/memsamp-$(id -u)"
MEMSAMP_RUNTIME_DIR=$TMP/shared check_refusal "a folder that others may enter" 1 \
	'not yours alone' "$MSCTL" start --pid "$two"
check_match "does not keep record from working" 'will not see.*wrote' \
	"$(MEMSAMP_RUNTIME_DIR=$TMP/shared "$MSCTL" record -o /dev/null true 2>&1)"

is_root || {
	skip "several users" "needs root"
	exit 0
}
allow_unprivileged
export MEMSAMP_RUNTIME_DIR=$TMP/.sessions-nobody
mkdir -m 1777 "$MEMSAMP_RUNTIME_DIR"
spawn theirs unprivileged
ours=$(start --pid "$two" -o ours.mst)
theirs=$(as_user "$MSCTL" start --pid "$TARGET" -o theirs.mst 2>/dev/null)
check_eq "root sees all sessions" "0:$ours $NOBODY:$theirs" \
	"$(sessions 'map("\(.uid):\(.id)") | sort | join(" ")')"
check_eq "a user sees their own" "$theirs" \
	"$(as_user "$MSCTL" status --json | jq '.sessions[].id')"
check_refusal "and cannot stop root's" 1 'no session' as_user "$MSCTL" stop "$ours"
check_refusal "root can stop theirs" 0 'wrote' "$MSCTL" stop "$theirs"
