#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The perf source on a whole machine and on a cgroup, with page faults at known
# addresses.
#
# boot: x86-6.1
# programs: perf/touch-pages

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"

ONLINE=/sys/devices/system/cpu/cpu1/online
GROUPS_ROOT=/sys/fs/cgroup
JOB=$GROUPS_ROOT/job

# start OPTION...: sets ID.
start() {
	ID=$(msctl start --source perf --event page-faults --ratio 1 -o t.mst "$@" 2>said)
}

# The numbers of the pages that touch-pages.c stored to, in order.
pages() {
	msctl dump t.mst 2>/dev/null | awk -F, '$5 ~ /^0x1000...008$/ && $7 == "store" {
		print "0x" substr($5, 7, 3) }' | uniq | xargs -r printf '%d\n' | xargs
}

has_pages() {
	[ "$(pages)" = "$1" ]
}

# Whether all that was recorded has that one name.
is_only_in() {
	msctl report --csv --view functions t.mst >functions.csv &&
		grep "^$1," functions.csv && [ "$(wc -l <functions.csv)" = 2 ]
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$ID/status"
}

# has_events N: the collector holds that many, of sideband and samples.
has_events() {
	[ "$(find "/proc/$ID/fd" -type l -exec ls -l {} + 2>/dev/null | grep -c perf_event)" -ge "$1" ]
}

# Everything

echo 0 >$ONLINE
touch-pages hold early store 2 &
wait_until test -e early
start --all --function store_pages
check_match "--all starts" 'recording all processes' "$(cat said)"
check_match "status shows it" "$ID +all +perf +page-faults" "$(msctl status)"
rm early
wait $!
touch-pages skip 2 child 2
echo 1 >$ONLINE
wait_until has_events 6
touch-pages cpu 1 skip 4 store 2
echo 0 >$ONLINE
echo 1 >$ONLINE
wait_until has_events 9
touch-pages cpu 1 skip 6 thread 2
msctl stop 2>said
check_eq "old and new processes, and a CPU that comes, goes and comes back" \
	"0 1 2 3 4 5 6 7" "$(pages)"
check "all have their function's name" is_only_in store_pages
check_refusal "a user is told of the setting" 1 'perf_event_paranoid is [1-9].*set it to 0' \
	as_user msctl start --source perf --event page-faults --all -o /dev/null

# A cgroup

# The kernel hands out the perf_event controller along with the first other one.
echo +pids >$GROUPS_ROOT/cgroup.subtree_control
mkdir -p $JOB/task
touch-pages hold member store 1 &
member=$!
touch-pages hold joiner skip 1 store 1 hold seen &
joiner=$!
wait_until test -e member -a -e joiner
echo $member >$JOB/task/cgroup.procs
rm t.mst
start --cgroup /job --function store_pages
check_match "status --json shows a cgroup" '"target": "cgroup",.*"pid": null,.*/job"' \
	"$(msctl status --json | tr -d '\n')"
rm member
wait $member
touch-pages skip 9 store 1
echo $joiner >$JOB/cgroup.procs
rm joiner
# What it had mapped before it joined is known only from /proc.
wait_until has_pages "0 1"
wait_until test -e seen
rm seen
wait $joiner
sh -c "echo 0 >$JOB/cgroup.procs; exec touch-pages skip 2 child 1"
rmdir $JOB/task $JOB
check "the session ends with its cgroup" wait_until has_ended
msctl stop 2>said
check_eq "members, those below it and those that join, and no others" "0 1 2" "$(pages)"
