# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of the burst source share.  Functions that are meant for
# "check" say what went wrong and return 1.

# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

needs_burst
ulimit -c 0

MODES=(timed counted full)
! grep -qw bmi2 /proc/cpuinfo || MODES+=(spatial)
TRACE=$TMP/trace.mst
# Words to put before msctl, such as a wrapper that takes a right away.
WRAP=()
# A hang fails one test, not the whole script.
LIMIT=(timeout --kill-after=5 "${BURST_TIMEOUT:-60}")

cpu_has() {
	grep -qw "$1" /proc/cpuinfo
}

complain() {
	echo "$*"
	return 1
}

# same WHAT EXPECTED ACTUAL
same() {
	[ "$2" = "$3" ] || complain "$1: expected '$2', got '$3'"
}

# same_lines EXPECTED_FILE ACTUAL_FILE
same_lines() {
	cmp -s "$1" "$2" && return
	echo "$(wc -l <"$1") lines expected (<), $(wc -l <"$2") found (>)"
	diff "$1" "$2" | head -n 20
	return 1
}

# Building.  A workload that does not compile ends the script.

# compile OUTPUT SOURCE [FLAG...]: SOURCE is relative to $WORKLOADS.
compile() {
	local compiler
	case $2 in
	*.cc) compiler=${CXX:-g++} ;;
	*.F90) compiler=${FC:-gfortran} ;;
	*) compiler=${CC:-gcc} ;;
	esac
	$compiler -O2 -g -Wall -Wextra -D_GNU_SOURCE -pthread \
		-I"$ROOT/include" -I"$WORKLOADS" -o "$1" "$WORKLOADS/$2" \
		"${@:3}" || exit 1
}

# assemble OUTPUT SOURCE [FLAG...]: a program without the C library.
assemble() {
	compile "$@" -nostdlib -static
}

# workload OUTPUT SOURCE [FLAG...]: a program whose main() is harness.c.
workload() {
	[ -e harness.o ] || compile harness.o harness.c -c -fPIC
	compile "$1" "$2" harness.o "${@:3}"
}

# reader NAME: a program of tools/ that reads traces.
reader() {
	compile "$1" "tools/$1.c" "$BUILD/libmemsamp.a" -lzstd
}

# Gives every run the same addresses.  The oracle knows no AVX-512 masks.
fix_addresses() {
	setarch -R true || skip_all "address randomisation cannot be turned off"
	# One environment gives one stack.
	WRAP=(env -i "MEMSAMP_RUNTIME_DIR=$MEMSAMP_RUNTIME_DIR"
		"GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"
		"$(command -v setarch)" -R)
}

# Recording and reading.

msctl() {
	"${LIMIT[@]}" "${WRAP[@]}" "$MSCTL" "$@"
}

# record OPTION... -- COMMAND...: replaces $TRACE.
record() {
	rm -f "$TRACE"
	msctl record --source burst -o "$TRACE" "$@"
}

# Prints $TRACE as ip,addr,size,kind.
accesses() {
	"$MSCTL" dump "$TRACE" | tail -n +2 | cut -d, -f4-7
}

# report JQ_ARGUMENT...
report() {
	"$MSCTL" report "$TRACE" --json --top 10000 | jq -c "$@"
}

# report_has CONDITION: a jq expression on the report.
report_has() {
	report . >report.json
	[ -s report.json ] || complain "there is no report" || return
	jq_true "$1" report.json >/dev/null && return
	jq -c '{ complete, seen, accesses, unseen,
		 functions: [.functions[:8][] | { name, share }] }' report.json
	complain "not true of the report: $1"
}

# total_is COUNT: exactly, and the report knows that.
total_is() {
	report_has ".complete and .accesses ==
		{ value: $1, low: $1, high: $1, method: \"exact\" }"
}

# saw FUNCTION and unseen CAUSE print conditions for report_has.
saw() {
	echo "any(.functions[]; .name | test(\"$1\"))"
}

unseen() {
	echo "(.unseen | has(\"$1\"))"
}

# Comparing with a native run.

# Sets SAMPLING to the options for MODE: dense, since the runs are short.
use_mode() {
	SAMPLING=(--mode "$1")
	[ "$1" = full ] || SAMPLING+=(--ratio 1/100 --window 1000)
}

# run_natively COMMAND...: notes the output and status that others must match.
run_natively() {
	{ "${LIMIT[@]}" "$@" >native.out; } 2>native.err
	NATIVE_STATUS=$?
}

# ended_natively STATUS: the run that wrote target.out matches the native one.
ended_natively() {
	same "exit status" "$NATIVE_STATUS" "$1" &&
		same_lines native.out target.out
}

# start_held COMMAND...: a workload that runs until "release".  Sets TARGET.
start_held() {
	rm -f hold
	WORKLOAD_HOLD=$TMP/hold "$@" >target.out &
	TARGET=$!
	wait_until test -e hold || complain "the workload did not get ready"
}

# Lets $TARGET finish, and compares it with the native run.
release() {
	rm -f hold
	WAIT_SECONDS=${LIMIT[-1]} wait_until has_ended "$TARGET" ||
		kill -KILL "$TARGET"
	wait "$TARGET"
	ended_natively $?
}

# attach OPTION...: to $TARGET, replacing $TRACE.
attach() {
	rm -f "$TRACE"
	msctl start --source burst -o "$TRACE" --pid "$TARGET" "$@"
}

detach() {
	msctl stop --pid "$TARGET"
}

no_session() {
	! msctl status --json | grep -qw "$TARGET"
}

# launch_once COMMAND...
launch_once() {
	record "${SAMPLING[@]}" -- "$@" >target.out
	ended_natively $?
}

# attach_once COMMAND...
attach_once() {
	local status=0
	start_held "$@" && attach "${SAMPLING[@]}" || status=1
	release || status=1
	wait_until no_session || complain "the session outlived its target" ||
		status=1
	return $status
}

# sampled_by RUNNER MODE CONDITION COMMAND...
#
# Timed windows depend on the collector getting a processor, so a short run may
# miss CONDITION and then gets a long one. Harm fails at once.
sampled_by() {
	local durations=("${WORKLOAD_MS:-40}") ms
	case $2 in
	timed) durations+=(1500) ;;
	# It sees every round, and each adds to the time that the report takes.
	full) [ "$1" = attach_once ] || durations=(10) ;;
	esac
	use_mode "$2"
	for ms in "${durations[@]}"; do
		WORKLOAD_MS=$ms "$1" "${@:4}" || return
		report_has ".complete and ($3)" && return
		jq_true .complete report.json >/dev/null || return
	done
	return 1
}

# launched MODE CONDITION COMMAND...
launched() {
	sampled_by launch_once "$@"
}

# attached MODE CONDITION COMMAND...
attached() {
	sampled_by attach_once "$@"
}

# is_covered WAYS CASE: spatial does all that counted does, so the two share the
# ways between them, unless BURST_EVERY_CASE is set.
is_covered() {
	[[ -z ${BURST_EVERY_CASE-} && $1 = *" "* && ${MODES[*]} = *spatial &&
		($2 = "launched spatial" || $2 = "attached counted") ]]
}

# in_every_mode WAYS NAME CONDITION COMMAND...
#
# For each of WAYS ("launched", "attached") and each mode, COMMAND behaves as it
# does natively and the report meets CONDITION.  Natively it must end with
# $EXPECT_STATUS, or 0; 77 is a skip, whose reason is on stderr.
in_every_mode() {
	local ways=$1 name=$2 way mode
	shift 2
	run_natively "${@:2}"
	if ((NATIVE_STATUS == 77)); then
		skip "$name" "$(head -n 1 native.err)"
	elif ((NATIVE_STATUS != ${EXPECT_STATUS:-0})); then
		fail "$name: native" "status $NATIVE_STATUS: $(cat native.err)"
	else
		for way in $ways; do
			for mode in "${MODES[@]}"; do
				is_covered "$ways" "$way $mode" && continue
				check "$name: $way, $mode" "$way" "$mode" "$@"
			done
		done
	fi
}

# unharmed NAME CONDITION COMMAND...
unharmed() {
	in_every_mode "launched attached" "$@"
}
