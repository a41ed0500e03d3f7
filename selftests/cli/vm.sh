#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/vm passes a command in and its results out, and watches the kernel.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

VM=$ROOT/scripts/vm

check_refusal "an unknown guest" 2 "x86-6.1" "$VM" vax -- true
check_refusal "no command" 2 "no command" "$VM" x86-6.1 --
check_refusal "a missing file" 2 "cannot read" "$VM" x86-6.1 --add missing -- true

# shellcheck source=../../scripts/guest/build.sh
. "$ROOT/scripts/guest/build.sh"
prepare_guest x86-6.1 2>trouble || skip_all "$(tail -n 1 trouble)"

head -c 1000000 /dev/urandom >"some noise"
# shellcheck disable=SC2016 # It must not expand.
words=("it's" '' "two  words" $'new\nline' '$HOME & \ "*"')
# shellcheck disable=SC2016 # For the guest's shell.
"$VM" x86-6.1 --add "some noise" --add "$(type -P zstd)" -- sh -c '
	./zstd -c "some noise"
	{ ls; lsmod | grep -c memsamp; printf "[%s]" "$@"; } >/dev/stderr
	sleep 1000 &
	exit 42' sh "${words[@]}" >output 2>errors
check_eq "the command's status passes through, whatever it leaves running" 42 $?
check "so does binary output, from a program with libraries" \
	cmp "some noise" <(zstd -dc output)
check_eq "errors stay apart, arguments stay whole, and the module is not loaded" \
	"$(printf '%s\n' memsamp.ko "some noise" zstd 0 && printf '[%s]' "${words[@]}")" \
	"$(grep -v '^Building' errors)"

"$VM" x86-6.1 -- sh -c 'echo l >/proc/sysrq-trigger' 2>errors
check_match "a stack trace in the kernel's log fails the run" \
	"^125 .*complained" "$? $(cat errors)"
