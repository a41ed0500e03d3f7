#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Many threads, processes, pages and sessions. "make soak" sets larger sizes.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

THREADS=${SOAK_THREADS:-48}
CHILDREN=4
HEAP_MIB=${SOAK_HEAP_MIB:-64}
SESSIONS=${SOAK_SESSIONS:-24}
# Our stubs and the unwinding of a call can touch a page of stack or of code.
SLACK_KIB=16
[ -z "${ONLY_MODES-}" ] || read -ra MODES <<<"$ONLY_MODES"

# wanted PART: SOAK_ONLY names some of threads, children, heap and sessions.
wanted() {
	[[ ${SOAK_ONLY:-$1} = *$1* ]]
}

# saw_each COLUMN COUNT: of the dump's pids (2) or tids (3).
saw_each() {
	local found
	# A reader may never catch up with a file that grows.
	cp "$TRACE" copy.mst
	found=$("$MSCTL" dump copy.mst 2>/dev/null | awk -F, -v column="$1" \
		'NR > 1 && !seen[$column]++ { count++ } END { print count + 0 }')
	((found >= $2)) || complain "only $found of $2 were seen"
}

threads() {
	use_mode "$1"
	record "${SAMPLING[@]}" -- ./crowd "$THREADS" >target.out
	ended_natively $? || return
	[ "$1" = timed ] || saw_each 3 "$THREADS"
}

# attached_until COLUMN COUNT MODE COMMAND...: until each has been seen.
attached_until() {
	local status=0
	start_held "${@:4}" && attach --mode "$3" --ratio 1/500 --window 100 &&
		WAIT_SECONDS=${LIMIT[-1]} POLL_SECONDS=0.3 wait_until saw_each "$1" "$2" &&
		detach || status=1
	release && return $status
}

# The workload checks itself. The size is in pages, with those of the libraries.
heap() {
	# shellcheck disable=SC2016 # The dollars are jq's.
	WORKLOAD_MS=20 record --mode "$1" -- ./heap "$HEAP_MIB" &&
		"$MSCTL" report "$TRACE" --json --block 4k |
		jq_true -c --argjson bytes $((HEAP_MIB << 20)) --arg mode "$1" '.data_size,
			.complete and .data_size.high >= $bytes and
			.data_size.low < 1.02 * $bytes + 8e6 and
			($mode == "timed" or .data_size.low > 0.5 * $bytes)'
}

# Its descriptors, threads, timers and mappings, and what it has written to.
measure() {
	(cd "/proc/$TARGET" && ls fd task && cat timers maps) >"$1" 2>&1
	awk '/^Rss(Anon|Shmem):/ { sum += $2 } END { print sum }' \
		"/proc/$TARGET/status" >"$1.kib"
}

come_and_go() {
	local i
	for ((i = 0; i < SESSIONS; i++)); do
		use_mode "${MODES[i % ${#MODES[@]}]}"
		attach "${SAMPLING[@]}" >/dev/null 2>said &&
			POLL_SECONDS=0.005 wait_until grep -q memsamp "/proc/$TARGET/maps" &&
			detach 2>said || complain "session $i: $(cat said)" || return
	done
}

leaves_nothing() {
	local status=0
	start_held ./crowd 3 || return
	measure before
	come_and_go || status=1
	measure after
	release && ((status == 0)) && same_lines before after &&
		(($(cat after.kib) <= $(cat before.kib) + SLACK_KIB))
}

ends_at_size() {
	local status=0
	start_held ./crowd 3 && attach --mode full --max-size 100k &&
		wait_until no_session && report_has .complete &&
		(($(stat -c %s "$TRACE") >= 100 << 10)) || status=1
	release && return $status
}

launched_ends_at_size() {
	local status=0
	start_held record --mode full --max-size 100k -- ./crowd 3 2>said &&
		wait_until grep -q 'ended at --max-size' said || status=1
	release && return $status
}

export WORKLOAD_MS=0
workload crowd soak/crowd.c
workload heap soak/heap.c

if wanted threads; then
	run_natively ./crowd "$THREADS"
	for mode in "${MODES[@]}"; do
		check "$THREADS threads: launched, $mode" threads "$mode"
	done
	for mode in timed counted; do
		check "$THREADS threads: attached, $mode" \
			attached_until 3 "$THREADS" $mode ./crowd "$THREADS"
	done
fi

if wanted children; then
	run_natively ./crowd $CHILDREN processes
	for mode in timed counted; do
		check "children that exist already: $mode" \
			attached_until 2 $CHILDREN $mode ./crowd $CHILDREN processes
	done
fi

if wanted heap; then
	for mode in "${MODES[@]}"; do
		check "a heap of $HEAP_MIB MiB: $mode" heap "$mode"
	done
fi

if wanted sessions; then
	run_natively ./crowd 3
	check "$SESSIONS sessions leave a process no larger" leaves_nothing
	note "$(cat before.kib) KiB before, $(cat after.kib) after"
	check "--max-size ends a session" ends_at_size
	check "and a command's recording, which says so" launched_ends_at_size
fi
