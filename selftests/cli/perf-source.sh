#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf source's whole live path, with page faults at known addresses.

# shellcheck source=session/lib.sh
. "$(dirname "$0")/session/lib.sh"

FAULTS=(--source perf --event page-faults)
"$MSCTL" record "${FAULTS[@]}" -o /dev/null true 2>said ||
	! grep -q 'denied\|CONFIG_PERF' said || skip_all "$(cat said)"
gcc -O1 -g -pthread -o faults "$WORKLOADS/perf/touch-pages.c" &&
	gcc -I"$ROOT/include" -o list-faults "$WORKLOADS/perf/list-faults.c" \
		"$BUILD/libmemsamp.a" -lzstd &&
	gcc -o deny-perf "$WORKLOADS/tools/deny-perf.c" || exit 1
cp faults second
STORE="store4 store_pages"

# record [OPTION...] -- COMMAND...
record() {
	"$MSCTL" record "${FAULTS[@]}" -o t.mst "$@" 2>said
}

# attach PID [OPTION...]: sets ID.
attach() {
	ID=$("$MSCTL" start "${FAULTS[@]}" -o t.mst --pid "$@" 2>said)
}

# holds NAME LINE...: as list-faults prints them.
holds() {
	check_eq "$1" "$(printf '%s\n' "${@:2}")" "$(./list-faults t.mst 2>&1)"
}

# spawn FILE COMMAND...: sets TARGET, once it holds at FILE.
spawn() {
	"${@:2}" &
	TARGET=$!
	wait_until test -e "$1"
}

# release FILE: lets the target run out, and the session with it.
release() {
	rm "$1"
	wait "$TARGET"
	wait_until has_ended "$ID" && "$MSCTL" stop "$ID" 2>said
}

# between NAME LOW HIGH VALUE
between() {
	check "$1 ($4)" test "$4" -ge "$2" -a "$4" -le "$3"
}

# Launched

record -- ./faults store 100 load 50 thread 20 child 30 generated 5 exec ./second store 7
holds "threads, children, generated code and exec" \
	"0-99 $STORE faults faults s1 t1" \
	"100-149 load8 load_pages faults faults s1 t1" \
	"150-169 $STORE faults faults s1 t2" \
	"170-199 $STORE faults faults s2 t3" \
	"200-204 load0 - - faults s1 t1" \
	"0-6 $STORE second second s3 t1"
check_match "the message calls them page faults" 'wrote [0-9,]+ page faults \(all\)' "$(cat said)"
check "so does the report, which claims no count of accesses" report_is t.mst \
	'.source == "perf" and .mode == "page-faults" and .guard == "page faults only" and
	 .weight_unit == "events" and .accesses.value == null and .ratio.actual == null and
	 .unseen == {} and .lost == {records: 0, windows: 0}'

record -- ./faults clock
check_match "the vDSO is a module" '^0-0 store[0-9]+ [^ ]+ \[vdso\] ' "$(./list-faults t.mst)"

printf '#!/bin/sh\n./faults store 3\n./second load 2\nexit 7\n' >wrapper
chmod +x wrapper
record -- ./wrapper
check_eq "a wrapper's status passes through" 7 $?
holds "and its programs, which exit at once, have names" \
	"0-2 $STORE faults faults s1 t1" "0-1 load8 load_pages second second s2 t2"

record -- ./faults orphan hold alive end
wait_until test -e alive
rm alive
check "a child that outlives the command is listed as not seen" report_is t.mst '.unseen.stop.count == 1'

cp faults doomed
record -- ./doomed remove doomed store 2
holds "a program that deletes itself" "0-1 $STORE doomed doomed s1 t1"

"$MSCTL" record --event page-faults --function load_pages --function absent \
	-o t.mst -- ./faults store 9 load 4 2>said
holds "--function" "9-12 load8 load_pages faults faults s1 t1"
check "keeps nothing else" report_is t.mst '.seen.accesses == 4'
check_match "a name that never matched, and the choice of source" \
	"^[^']*'absent'[^']*source perf \(implied by --event page-faults\)" "$(cat said)"

record --ratio 1/100 -- ./faults again 20000
read -r count weight < <(./list-faults t.mst sum)
between "--ratio sets the period" $((199 - $(nproc))) $((201 + $(nproc))) "$count"
check_eq "and the weights" $((count * 100)) "$weight"
check_match "the actual ratio is counted" '\(1/(9[0-9]|1[0-9][0-9])' "$(cat said)"

# Whether a reader keeps up is a matter of timing, so losses are allowed for.
record -- ./faults again 200000
read -r count weight < <(./list-faults t.mst sum)
lost=$("$MSCTL" report --json t.mst | jq .lost.records)
between "without --ratio the rate halves" 1 170000 "$count"
between "and the weights make up for it" $((198000 - lost)) 202000 "$weight"

# Attached

cp faults doomed
spawn main ./doomed store 5 behind hold thread store 10 end \
	orphan hold child skip 10 store 10 end \
	hold main skip 20 store 10 thread 10 child 10
wait_until test -e thread -a -e child
rm doomed
attach "$TARGET" --ratio 1
check_eq "status --json describes it" "process $TARGET perf page-faults 1" \
	"$(sessions '.[] | "\(.target) \(.pid) \(.source) \(.mode) \(.ratio.requested)"')"
rm main
has_seen() {
	"$MSCTL" dump t.mst 2>/dev/null | grep -q "$(printf '0x%x' $((0x1000000008 + $1 * 4096)))"
}
wait_until has_seen 54
rm thread
wait "$TARGET"
check "the session outlasts the process, for its child" has_sessions 1
rm child
check "and ends with the last of them" wait_until has_ended "$ID"
check_refusal "as stop says" 0 'ended with its target' "$MSCTL" stop
holds "present and future threads and children of a deleted program" \
	"25-34 $STORE doomed doomed s1 t1" \
	"35-44 $STORE doomed doomed s1 t2" \
	"45-54 $STORE doomed doomed s2 t3" \
	"5-14 $STORE doomed doomed s1 t4" \
	"15-24 $STORE doomed doomed s3 t5"

spawn go ./faults hold go
attach "$TARGET" --function main
"$MSCTL" start --pid "$TARGET" --source burst -o burst.mst >/dev/null 2>&1
check "two sources may share a process" has_sessions 2
check_match "a ratio that is not known says so" "auto +unknown" "$("$MSCTL" status | grep "^$ID ")"
check_eq "in JSON too" null "$(sessions ".[] | select(.id == $ID).ratio.actual")"
check "stop --pid" "$MSCTL" stop --pid "$TARGET"
check "ends both" has_sessions 0
rm go

# A stalled reader

spawn go ./faults hold go again 50000
attach "$TARGET" --ratio 1
kill -STOP "$ID"
rm go
wait "$TARGET"
kill -CONT "$ID"
wait_until has_ended "$ID"
check_refusal "a stalled reader is told what it lost" 0 '\(1/[0-9.]+\).*, [0-9,]+ lost' "$MSCTL" stop
read -r count weight < <(./list-faults t.mst sum)
lost=$("$MSCTL" report --json t.mst | jq .lost.records)
between "every fault is either recorded or counted" 50000 50100 $((count + lost))

# On one CPU, so that the ring which overflows is the one that exec writes to.
cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
spawn go ./faults cpu "$cpu" hold go map 20000 exec ./second hold later store 3
attach "$TARGET"
kill -STOP "$ID"
rm go
wait_until test -e later
kill -CONT "$ID"
has_mapped() {
	[ -n "$(find "/proc/$ID/fd" -lname "*/$1")" ]
}
wait_until has_mapped second
release later
holds "lost mappings are made up for" "0-2 $STORE second second s1 t1"
check_match "with a warning" 'records of mappings.*were lost' "$(cat said)"

# Refusals

check_refusal "a named source refuses an option by name" 125 'perf cannot honour --window' \
	"$MSCTL" record "${FAULTS[@]}" --window 64 -- true
check_refusal "and so does burst" 125 'burst cannot honour --event page-faults' \
	"$MSCTL" record --source burst --event page-faults -- true
check_refusal "a denial names the setting" 125 'perf_event_paranoid is -?[0-9]' \
	./deny-perf "$MSCTL" record "${FAULTS[@]}" -- true
if [ -e /sys/bus/event_source/devices/cpu ] || [ -e /sys/bus/event_source/devices/cpu_core ]; then
	skip "without a PMU" "this machine has one"
else
	check_refusal "without a PMU, faults never stand in for accesses" 125 'no PMU' \
		"$MSCTL" record --source perf -- true
fi

if ! is_root || (($(cat /proc/sys/kernel/perf_event_paranoid) > 2)); then
	skip "without privileges" "needs root, and kernel.perf_event_paranoid at 2 or less"
	exit 0
fi
allow_unprivileged
rm t.mst*
as_user prlimit --memlock=0 "$MSCTL" record "${FAULTS[@]}" -o t.mst -- ./faults store 5 2>said
holds "without privileges, and with little locked memory" "0-4 $STORE faults faults s1 t1"
install -m 4755 faults setuid
install -m 4755 "$(command -v id)" setuid-id
if [ "$(as_user ./setuid-id -u)" = 0 ]; then
	spawn go unprivileged "$MSCTL" record "${FAULTS[@]}" -o t.mst -- env ./setuid hold go 2>said
	check "a setuid exec ends the recording, with a warning" wait_until grep -q 'ran a setuid' said
	rm go
	wait "$TARGET"
else
	skip "a setuid exec" "it has no effect in this folder"
fi
spawn go ./faults hold go
check_refusal "another user's process is refused" 1 'another user' \
	as_user "$MSCTL" start "${FAULTS[@]}" --pid "$TARGET"
rm go
