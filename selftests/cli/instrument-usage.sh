#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "msctl instrument" refuses, and the files that it must not lose.

# shellcheck source=instrument/lib.sh
. "$(dirname "$0")/instrument/lib.sh"

# refuses NAME REGEX INPUT [OPTION...]
refuses() {
	check_refusal "$1" 1 "$2" msctl instrument "$3" -o out "${@:4}"
}

# altered OFFSET BYTES: a copy of the program, called "altered".
altered() {
	cp program altered
	printf '%b' "$2" | dd of=altered bs=1 seek="$1" conv=notrunc status=none
}

compile program instrument/control.c
compile object.o instrument/control.c -c
cp program original
instrument program program.pt 2>said
check_match "it says what it did" "wrote program.pt: functions [1-9]" "$(cat said)"

msctl record -o wrapped.mst -- sh -c './program.pt; exit $?' >target.out 2>said
if ! ./program.pt >target.out 2>&1; then
	check_match "record explains a SIGILL behind a wrapper" \
		"program.pt is instrumented.*died of SIGILL" "$(cat said)"
else
	skip "record explains a SIGILL behind a wrapper" "this CPU has PTWRITE"
fi

check_refusal "no output" 2 "-o" msctl instrument program
check_refusal "no input" 2 "one program" msctl instrument -o out
check_refusal "an unknown option" 2 "--fast" msctl instrument program -o out --fast

echo precious >out
refuses "a missing file" "cannot open absent" absent
refuses "a folder" "not a regular file" .
mkfifo fifo
refuses "a FIFO" "not a regular file" fifo
refuses "a script" "is a script" "$ROOT/selftests/run"
: >empty
refuses "an empty file" "not an ELF file" empty
refuses "an object file" "link it first" object.o
refuses "a second time" "already instrumented" program.pt
refuses "an unknown function" "no function 'absent'" program --function absent
altered 18 '\xb7'
refuses "another architecture" "not for x86-64" altered
altered 4 '\x01'
refuses "32 bits" "not for x86-64" altered
altered 56 '\xff\x7f'
refuses "too many segments" "damaged" altered
altered 60 '\0\0'
refuses "no section headers" "no section headers" altered
head -c 5000 program >short
refuses "a cut file" "damaged" short
cat program object.o >packed
refuses "appended data" "data appended" packed
objcopy --add-section .gopclntab=out program managed
refuses "a runtime that relies on code addresses" "Go, OCaml" managed
check_eq "a refusal leaves the output alone" precious "$(cat out)"

msctl instrument program -o out 2>said
check_eq "an older output moves aside" precious "$(cat out.1)"
check "the same input gives the same output" cmp out program.pt
ln -s program link
check_refusal "the input as output" 1 "input itself" msctl instrument program -o link
check_refusal "a missing folder" 1 "absent/out" msctl instrument program -o absent/out
check_refusal "a full disk" 1 "No space" msctl instrument program -o /dev/full
check "the input is unchanged" cmp program original
check_eq "no draft is left" "" "$(find . -name '.memsamp-*')"

chmod 4750 program
umask 022
instrument program out 2>said
check_eq "permissions carry over, but not privileges" 750 "$(stat -c %a out)"
