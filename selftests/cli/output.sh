#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The file of a recording: its name, its mode, its elders, and a full disk.

# shellcheck source=session/lib.sh
. "$(dirname "$0")/session/lib.sh"

record() {
	"$MSCTL" record "$@" >/dev/null 2>&1
}

mkdir names
# shellcheck disable=SC2016
pid=$(env -u OMPI_COMM_WORLD_RANK -u PMIX_RANK PMI_RANK=7 SLURM_PROCID=9 \
	"$MSCTL" record -o 'names/%h.%p.%r.100%%' sh -c 'echo $$' 2>/dev/null)
check_eq "%h, %p and %r" "$(uname -n).$pid.7.100%" "$(ls -A names)"

(umask 0 && record -o mode.mst true)
check_eq "the mode is 0600" 600 "$(stat -c %a mode.mst)"
if is_root; then
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY record -o sudo.mst true
	check_eq "the sudo user owns it" "$NOBODY $NOBODY" "$(stat -c '%u %g' sudo.mst)"
else
	skip "the sudo user owns it" "needs root"
fi

mkdir old
echo first >old/t
echo second >old/t.1
echo third >old/t.3
record -o old/t true
check_eq "an older file moves to the first free number" "second first third" \
	"$(cat old/t.[123] | paste -sd' ')"
check "and the trace takes its place" report_is old/t .complete

echo kept >linked
ln -s linked link
record -o link true
check_eq "a link is moved and not followed" "kept kept" "$(cat linked link.1 | paste -sd' ')"

mkdir failed
echo precious >failed/t
printf '#!/no/such/shell\n' >orphan
chmod +x orphan
untouched() {
	! "$@" && [ "$(ls -A failed) $(cat failed/t)" = "t precious" ]
}
check "nothing moves for a missing command" untouched record -o failed/t no-such-command
check "nor if exec fails" untouched record -o failed/t ./orphan
check "nor for a missing process" untouched "$MSCTL" start -o failed/t --pid 2147483647
check "nor if the head cannot be written" untouched \
	prlimit --fsize=1 "$MSCTL" record -o failed/t true

check_refusal "a missing folder" 125 'cannot write nowhere/t.*-o' \
	"$MSCTL" record -o nowhere/t touch ran
check_refusal "a folder" 125 'folder' "$MSCTL" record -o old touch ran
check_refusal "a disk that is full from the start" 125 'No space' \
	"$MSCTL" record -o /dev/full touch ran

"$MSCTL" record -o busy.mst ./target hold >/dev/null 2>&1 &
wait_until has_samples
ln busy.mst alias.mst
for name in busy.mst alias.mst; do
	check_refusal "a file that a session is writing: $name" 125 'another session' \
		"$MSCTL" record -o $name touch ran
done
rm hold
wait $!
check "which is unharmed" is_whole busy.mst
check "and no refused command ran" test ! -e ran

mkfifo pipe
cat pipe >piped.mst &
record -o pipe --mode full ./target
wait $!
check "a FIFO carries a trace" is_whole piped.mst
check "and is not renamed" test -p pipe -a ! -e pipe.1

# outlives_its_file REGEX COMMAND...: COMMAND records "./target hold".
outlives_its_file() {
	local front
	rm -f hold err
	"${@:2}" >out 2>err &
	front=$!
	wait_until grep -qs "cannot write.*$1" err && wait_until test -s hold &&
		is_untraced "$(cat hold)" || return
	rm hold
	wait $front && grep 'done' out
}
head -c 1000 pipe >/dev/null &
check "a reader that goes away ends the recording, not the target" \
	outlives_its_file 'Broken pipe' "$MSCTL" record -o pipe --mode full ./target hold

mkdir small
if unshare -Urm mount -t tmpfs none small 2>/dev/null; then
	# shellcheck disable=SC2016
	check "so does a full disk" outlives_its_file 'No space' unshare -Urm sh -c \
		'mount -t tmpfs -o size=3m none small && "$@" && cp small/t cut.mst' - \
		"$MSCTL" record -o small/t --mode full ./target hold
	check "whose file opens" report_is cut.mst '.complete == false and .seen.windows > 0'
else
	skip "a full disk" "cannot mount a small file system"
fi
