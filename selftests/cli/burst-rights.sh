#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Targets and users with fewer rights, more rights, or a tracer of their own.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

compile deny-perf tools/deny-perf.c
workload identity hazards/identity.c
workload sandboxed hazards/sandboxed.c

# refused REGEX [OPTION...]: attaching fails with one line that matches.
refused() {
	local said status
	said=$(attach "${@:2}" 2>&1)
	status=$?
	release && same "exit status" 1 $status || return
	[[ ${said,,} =~ $1 && $said != *$'\n'* ]] || complain "msctl said: $said"
}

# refuses REGEX COMMAND...
refuses() {
	run_natively "${@:2}"
	start_held "${@:2}" && refused "$1"
}

WRAP=(./deny-perf)
unharmed "perf denied" "$(saw churn)" ./identity
WRAP=()

in_every_mode launched "installs a seccomp kill filter" \
	"$(saw churn) or $(unseen seccomp)" ./sandboxed
check "attaching under seccomp is refused" refuses 'allow-seccomp' ./sandboxed

allowed_under_seccomp() {
	run_natively ./sandboxed lenient
	start_held ./sandboxed lenient || return
	attach --allow-seccomp --mode counted
	release && wait_until no_session && report_has "$(saw churn)"
}
check "--allow-seccomp attaches" allowed_under_seccomp

already_traced() {
	local status
	run_natively ./identity
	start_held ./identity && attach || return
	TRACE=second.mst refused 'already|traced by'
	status=$?
	wait_until no_session && return $status
}
check "a target that is already traced is refused" already_traced

workload debugger hazards/debugger.c
for request in traceme seize; do
	unharmed "uses ptrace: $request" \
		"$(saw churn) or $(unseen debugger)" ./debugger $request
done

# Each attach has about one chance in seven to meet a child that has not asked.
attaches_among_newborns() {
	local i
	run_natively ./debugger traceme brisk
	for ((i = 0; i < 12; i++)); do
		attached counted true ./debugger traceme brisk || return
	done
}
check "attaching leaves a newborn to its debugger" attaches_among_newborns

workload sanitized hazards/sanitized.c -fsanitize=address
unharmed "LeakSanitizer" "$(saw churn)" ./sanitized

if unshare -Urpfm --mount-proc true 2>/dev/null; then
	in_every_mode launched "pid and mount namespaces" "$(saw churn)" \
		unshare -Urpfm --mount-proc ./identity
	unharmed "a mount namespace without /proc" "$(saw churn)" \
		unshare -Urm sh -c 'mount -t tmpfs none /proc && exec ./identity'
else
	skip "namespaces" "unshare is not permitted"
fi

workload tidy hazards/tidy.c
unharmed "no descriptor or child of ours" "$(saw churn)" ./tidy

workload crowded hazards/crowded.c
unharmed "a crowded address space" "$(saw churn)" ./crowded

# No room for the translator is a fine answer, if it is given.
for kilobytes in 36000 1000000; do
	in_every_mode launched "ulimit -v $kilobytes" \
		"$(saw churn) or $(unseen no_room)" \
		sh -c "ulimit -v $kilobytes && exec ./identity"
done

# From here on msctl and its targets belong to a user without privileges.
AS_USER=()
if is_root; then
	allow_unprivileged
	umask 0
	rm -f native.* target.out
	AS_USER=(setpriv --reuid "$NOBODY" --regid "$NOBODY" --clear-groups)
	export MEMSAMP_RUNTIME_DIR=$TMP/.sessions-nobody
fi

# as_plain_user WAY MODE CONDITION COMMAND...
as_plain_user() {
	run_natively "${AS_USER[@]}" "${@:4}"
	if [ "$1" = attached ]; then
		attached "$2" "$3" "${AS_USER[@]}" "${@:4}"
	else
		launched "${@:2}"
	fi
}

for denial in "" ./deny-perf; do
	WRAP=("${AS_USER[@]}" ${denial:+"$denial"})
	for mode in "${MODES[@]}"; do
		for way in launched attached; do
			check "unprivileged${denial:+, perf denied}: $way, $mode" \
				as_plain_user $way "$mode" "$(saw churn)" ./identity
		done
	done
done

WRAP=("${AS_USER[@]}")
check "a non-dumpable target is refused" refuses 'dumpable' \
	"${AS_USER[@]}" ./identity undumpable

install -m 4755 identity setuid
if is_root && [ "$("${AS_USER[@]}" ./setuid)" = "$(./identity)" ]; then
	for mode in "${MODES[@]}"; do
		check "a setuid exec keeps its privilege: $mode" as_plain_user \
			launched "$mode" "$(unseen setuid)" env ./setuid
	done
else
	skip "setuid" "needs root, and a folder where setuid works"
fi
