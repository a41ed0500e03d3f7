# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Sourced by each test script in the guest, as "$WORK/lib.sh". Adds to tap.sh:
#
#   $WORK    the folder, on PATH, with the test's programs, tools and files
#   $MODULE  memsamp.ko, which is loaded
#   $TMP     the working folder

set -u
TMP=$PWD

# shellcheck source=../../tap.sh
. "$WORK/tap.sh"

# matches TEXT REGEX
matches() {
	TEXT=$1 REGEX=$2 awk 'BEGIN { exit ENVIRON["TEXT"] !~ ENVIRON["REGEX"] }'
}

# wait_until COMMAND...: tries for a minute or more.
wait_until() {
	local tries=1200
	until "$@"; do
		[ $((tries -= 1)) -gt 0 ] || return 1
		usleep 50000
	done
}

# as_user COMMAND...: without any privilege.
as_user() {
	# shellcheck disable=SC2016 # For the user's shell.
	su user -c 'PATH=/bin:$WORK; exec "$@"' -- sh "$@"
}

# reload_module [PARAMETER=VALUE...]
reload_module() {
	wait_until rmmod memsamp 2>/dev/null && insmod "$MODULE" "$@"
}

trap 'tap_end $?' EXIT
