#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Stays attached to lightly loaded servers for SOAK_MINUTES (60), as a user
# without root, and logs sizes each minute.  Memory must level off, and the
# file must grow ever more slowly.

# shellcheck source=../cli/burst/lib.sh
. "$(dirname "$0")/../cli/burst/lib.sh"

MINUTES=${SOAK_MINUTES:-60}
# What the second half of the run may add to a process.
SLACK_KIB=2048
declare -A targets=() collectors=()

# kib PID: what it has written to, resident or swapped, shared memory included.
kib() {
	awk '/^(RssAnon|RssShmem|VmSwap):/ { sum += $2 } END { print sum }' \
		"/proc/$1/status"
}

# watch NAME PID OPTION...
watch() {
	targets[$1]=$2
	collectors[$1]=$(as_user "$MSCTL" start --source burst --pid "$2" \
		-o "$1.mst" --max-size 64M "${@:3}") || exit 1
}

# watch_service NAME OPTION...
watch_service() {
	WORKLOAD_HOLD=$1.hold WORKLOAD_MS=0 unprivileged ./service idle >"$1.out" &
	wait_until test -e "$1.hold" || exit 1
	watch "$1" $! "${@:2}"
}

redis() {
	redis-cli -s redis.sock "$@"
}

# A bounded set of keys, at 250 commands a second, until the server goes.
load_redis() {
	local i key
	while [ -e redis.sock ]; do
		for ((i = 0; i < 25; i++)); do
			key=$((RANDOM % 500))
			printf 'SET k%d %0*d EX 20\nGET k%d\n' $key $((RANDOM % 900)) 0 $key
			printf 'ZADD z %d m%d\nZRANK z m%d\nINCR n\n' $RANDOM $key $key
		done
		((RANDOM % 120)) || echo BGSAVE
		sleep 0.5
	done | redis >/dev/null 2>&1
}

watch_redis() {
	unprivileged redis-server --port 0 --unixsocket redis.sock --save '' >redis.log &
	wait_until test -e redis.sock || exit 1
	watch redis $!
	load_redis &
}

log_sizes() {
	local name descriptors
	for name in "${!targets[@]}"; do
		descriptors=("/proc/${collectors[$name]}/fd"/*)
		echo "$1 $name $(kib "${collectors[$name]}") ${#descriptors[@]}" \
			"$(kib "${targets[$name]}") $(($(stat -c %s "$name.mst") / 1024))"
	done | tee -a sizes | sed 's/^/# /'
}

# growth NAME COLUMN FROM TO: between two minutes.
growth() {
	awk -v name="$1" -v column="$2" -v from="$3" -v to="$4" '$2 == name {
		at[$1] = $column } END { print at[to] - at[from] }' sizes
}

# is_level NAME COLUMN SLACK
is_level() {
	local added
	added=$(growth "$1" "$2" $((MINUTES / 2)) "$MINUTES")
	((added <= $3)) || complain "the second half added $added"
}

slows_down() {
	local half=$((MINUTES / 2))
	(($(growth "$1" 6 $half $((2 * half))) < $(growth "$1" 6 0 $half)))
}

stops() {
	as_user "$MSCTL" stop "${collectors[$1]}" &&
		TRACE=$1.mst report_has '.complete and .seen.accesses > 0'
}

ends_natively() {
	rm "$1.hold"
	wait "${targets[$1]}" && same_lines native.out "$1.out"
}

workload service soak/service.c
run_natively ./service
allow_unprivileged
watch_service timed
watch_service counted --mode counted --objects
if have redis-server && have redis-cli; then
	watch_redis
else
	skip "Redis" "redis-server is not installed"
fi

note "minute session collector_KiB descriptors target_KiB file_KiB"
began=$SECONDS
for ((minute = 0; minute <= MINUTES; minute++)); do
	sleep $((began + minute * 60 > SECONDS ? began + minute * 60 - SECONDS : 0))
	log_sizes $minute
done

for name in "${!targets[@]}"; do
	check "$name: the collector's memory is level" is_level "$name" 3 $SLACK_KIB
	check "$name: so are its descriptors" is_level "$name" 4 8
	check "$name: so is the target's memory" is_level "$name" 5 $SLACK_KIB
	check "$name: the file grows ever more slowly" slows_down "$name"
	check "$name: it stops, and the file reports" stops "$name"
done
check "timed: the result is unchanged" ends_natively timed
check "counted: the result is unchanged" ends_natively counted
if [ -e redis.sock ]; then
	check_eq "Redis still answers" PONG "$(redis ping)"
	redis shutdown nosave
fi
