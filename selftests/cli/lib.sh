# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by each test script, which then runs in an empty folder of its own
# and prints TAP. The plan and the exit status are given when the script ends.
#
#   $ROOT $BUILD $MSCTL  the checkout, the build folder, the program under test
#   $WORKLOADS           selftests/workloads
#   $TMP                 the working folder, removed at the end
#   $MEMSAMP_RUNTIME_DIR a private list of sessions

set -u
export LC_ALL=C
unset DEBUGINFOD_URLS SUDO_UID SUDO_GID

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
MSCTL=$(realpath -m "${MSCTL:-$BUILD/msctl}")
WORKLOADS=$ROOT/selftests/workloads
TMP=$(mktemp -d "${TMPDIR:-/tmp}/memsamp-test.XXXXXX") || exit 1
MEMSAMP_RUNTIME_DIR=$TMP/.sessions
export ROOT BUILD MSCTL WORKLOADS MEMSAMP_RUNTIME_DIR

NOBODY=65534
tap_count=0
tap_failed=0

# note TEXT...: a comment in the output.
note() {
	printf '%s\n' "$*" | sed 's/^/# /'
}

pass() {
	echo "ok $((++tap_count)) - $1"
}

# fail NAME [DETAIL]
fail() {
	echo "not ok $((++tap_count)) - $1"
	tap_failed=$((tap_failed + 1))
	[ -z "${2-}" ] || note "$2"
}

# skip NAME REASON
skip() {
	echo "ok $((++tap_count)) - $1 # SKIP $2"
}

# skip_all REASON: ends the script.
skip_all() {
	skip "$(basename "$0")" "$1"
	exit 0
}

# check NAME COMMAND...: passes if COMMAND, which may be a function, succeeds.
# It runs in this shell, and its output is shown only if it fails.
check() {
	local tap_name=$1 tap_log=$TMP/.check.$tap_count
	shift
	if "$@" >"$tap_log" 2>&1; then
		pass "$tap_name"
	else
		fail "$tap_name" "$(echo "failed: $*" && tail -n 30 "$tap_log")"
	fi
}

# check_eq NAME EXPECTED ACTUAL
check_eq() {
	if [ "$2" = "$3" ]; then
		pass "$1"
	else
		fail "$1" "expected '$2', got '$3'"
	fi
}

# check_match NAME REGEX TEXT
check_match() {
	if [[ $3 =~ $2 ]]; then
		pass "$1"
	else
		fail "$1" "expected /$2/, got '$3'"
	fi
}

# check_refusal NAME STATUS REGEX COMMAND...: COMMAND exits with STATUS and
# says one line on stderr, which matches.
check_refusal() {
	local name=$1 expected=$2 pattern=$3 said status
	shift 3
	said=$("$@" 2>&1 >/dev/null)
	status=$?
	if [[ $status = "$expected" && $said =~ $pattern && $said != *$'\n'* ]]; then
		pass "$name"
	else
		fail "$name" "expected $expected and /$pattern/, got $status and '$said'"
	fi
}

have() {
	command -v "$1" >/dev/null
}

is_root() {
	[ "$(id -u)" = 0 ]
}

# wait_until COMMAND...: tries for WAIT_SECONDS, or 20.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-20}))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.02
	done
}

# unprivileged COMMAND...: replaces this shell, so that after
# "unprivileged COMMAND &" $! is COMMAND's pid. Root becomes nobody, with a
# session list of its own. Call allow_unprivileged first.
unprivileged() {
	is_root || exec "$@"
	MEMSAMP_RUNTIME_DIR=$TMP/.sessions-nobody exec setpriv \
		--reuid $NOBODY --regid $NOBODY --clear-groups "$@"
}

# as_user COMMAND...: the same, but returns.
as_user() {
	(unprivileged "$@")
}

# Lets nobody write in $TMP and run $MSCTL, wherever the checkout lies.
allow_unprivileged() {
	is_root || return 0
	chmod 1777 "$TMP"
	install -D -m 755 "$MSCTL" "$TMP/.bin/msctl"
	MSCTL=$TMP/.bin/msctl
}

tap_finish() {
	local status=$? folder job
	for folder in "$TMP"/.sessions*; do
		[ -d "$folder" ] || continue
		MEMSAMP_RUNTIME_DIR=$folder timeout 20 "$MSCTL" stop --all
	done >/dev/null 2>&1
	for job in $(jobs -p); do
		kill -KILL "$job" && wait "$job"
	done 2>/dev/null
	cd / && rm -rf "$TMP"
	((status == 0)) || fail "the script ran to its end" "status $status"
	echo "1..$tap_count"
	exit $((tap_failed > 0))
}

trap tap_finish EXIT
trap 'exit 143' TERM INT
cd "$TMP" || exit 1
