# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# TAP for test scripts, under bash or busybox. Whoever sources it supplies a
# working folder $TMP and a function "matches TEXT REGEX".

tap_count=0
tap_failed=0

# note TEXT...: a comment in the output.
note() {
	printf '%s\n' "$*" | sed 's/^/# /'
}

pass() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count - $1"
}

# fail NAME [DETAIL]
fail() {
	tap_count=$((tap_count + 1))
	echo "not ok $tap_count - $1"
	tap_failed=$((tap_failed + 1))
	[ -z "${2-}" ] || note "$2"
}

# skip NAME REASON
skip() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count - $1 # SKIP $2"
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
	if matches "$3" "$2"; then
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
	if [ $status = "$expected" ] && matches "$said" "$pattern" &&
		[ "$(printf '%s\n' "$said" | wc -l)" = 1 ]; then
		pass "$name"
	else
		fail "$name" "expected $expected and /$pattern/, got $status and '$said'"
	fi
}

have() {
	command -v "$1" >/dev/null
}

# tap_end STATUS: prints the plan and exits.
tap_end() {
	[ "$1" = 0 ] || fail "the script ran to its end" "status $1"
	echo "1..$tap_count"
	exit $((tap_failed > 0))
}
