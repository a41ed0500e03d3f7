# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What the scripts that test the step source share.

# shellcheck source=lib.sh
. "$WORK/lib.sh"

record_step() {
	msctl record --source step --budget 50 "$@"
}

start_step() {
	msctl start --source step --budget 50 "$@" >/dev/null
}

# is_exact walk|nops TRACE: it holds accesses of that loop, and only true ones.
is_exact() {
	local verdict
	verdict=$(msctl dump "$2" | known "$1" judge)
	echo "$verdict"
	matches "$verdict" '^[1-9][0-9]* good, 0 bad$'
}

# pids_in TRACE
pids_in() {
	msctl dump "$1" | awk -F , 'NR > 1 && !seen[$2]++ { print $2 }' | sort -n | xargs
}

batches_of() {
	sed -n 's/^syscw: //p' "/proc/$1/io"
}

has_run() {
	[ "$(batches_of "$1")" -ge "$2" ]
}

# let_run PID [BATCHES]: until that "known" has done 100 more, or BATCHES.
let_run() {
	wait_until has_run "$1" $(($(batches_of "$1") + ${2:-100}))
}

end_process() {
	kill -KILL "$@"
	wait "$@" 2>/dev/null
	return 0
}

module_is_unused() {
	[ "$(cat /sys/module/memsamp/refcnt)" = 0 ]
}
