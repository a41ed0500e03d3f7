# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by each test script, which then runs in an empty folder of its own
# and prints TAP. The plan and the exit status are given when the script ends.
#
#   $ROOT $BUILD $MSCTL  the checkout, the build folder, the program under test
#   $WORKLOADS           selftests/workloads
#   $SHARED_DATA         other people's files, which may be absent
#   $TMP                 the working folder, removed at the end
#   $MEMSAMP_RUNTIME_DIR a private list of sessions

set -u
export LC_ALL=C
unset DEBUGINFOD_URLS SUDO_UID SUDO_GID

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
MSCTL=$(realpath -m "${MSCTL:-$BUILD/msctl}")
WORKLOADS=$ROOT/selftests/workloads
# shellcheck disable=SC2034 # For the tests.
SHARED_DATA=$ROOT/../shared/data
TMP=$(mktemp -d "${TMPDIR:-/tmp}/memsamp-test.XXXXXX") || exit 1
MEMSAMP_RUNTIME_DIR=$TMP/.sessions
export ROOT BUILD MSCTL WORKLOADS MEMSAMP_RUNTIME_DIR

NOBODY=65534

# shellcheck source=../tap.sh
. "$ROOT/selftests/tap.sh"

# matches TEXT REGEX
matches() {
	[[ $1 =~ $2 ]]
}

# jq_true ARGUMENT...: "jq -e", which before 1.7 takes no input for success.
jq_true() {
	local said status
	said=$(jq -e "$@")
	status=$?
	[ -n "$said" ] && printf '%s\n' "$said" && return $status
}

is_root() {
	[ "$(id -u)" = 0 ]
}

is_x86() {
	[ "$(uname -m)" = x86_64 ]
}

# Ends the script where nothing can record a program.
needs_burst() {
	is_x86 || skip_all "burst needs x86-64"
}

# with TOOL NAME COMMAND...: a check that is skipped without TOOL.
with() {
	if have "$1"; then check "${@:2}"; else skip "$2" "$1 is not installed"; fi
}

# make_there ARGUMENT...: in the checkout, and in the build folder under test.
make_there() {
	MAKEFLAGS='' make -C "$ROOT" BUILD="${BUILD#"$ROOT"/}" "$@"
}

# objects_of obj|san SOURCE...: sets OBJECTS to the build's plain or sanitized
# objects of those files of the checkout, for a test's program to link.
objects_of() {
	local sources=("${@:2}")
	sources=("${sources[@]/#"$ROOT"/"$BUILD/$1"}")
	OBJECTS=("${sources[@]/%/.o}")
	[ "$1" = obj ] || make_there -s "${OBJECTS[@]#"$ROOT"/}" >/dev/null || exit 1
}

# has_ended PID: in all its threads, though it may be a zombie.
has_ended() {
	! grep -qs '^State:.[^Z]' /proc/"$1"/task/*/status
}

# wait_until COMMAND...: tries for WAIT_SECONDS, or 20, every POLL_SECONDS.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-20}))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep "${POLL_SECONDS:-0.02}"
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
	tap_end $status
}

trap tap_finish EXIT
trap 'exit 143' TERM INT
cd "$TMP" || exit 1
