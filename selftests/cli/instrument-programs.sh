#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Instrumented programs and libraries do what their originals do.

# shellcheck source=instrument/lib.sh
. "$(dirname "$0")/instrument/lib.sh"

# The output must come from the copies: with ptwrites in them, a processor that
# has none stops the program, and the emulator logs packets.
runs_copies() {
	instrument "$1" "$1.pt" && emulated "./$1.pt" >target.out || return
	same_lines native.out target.out && { logged_packets || "./$1.pt"; }
}

# built SOURCE FLAG...
built() {
	compile program "instrument/$1" "${@:2}"
	unchanged program
}

control() {
	built control.c "$@" && grep 'stepped 1, lost 0' target.out
}

exceptions() {
	built exceptions.cc "$@" && runs_copies program
}

with_clang() {
	CC=clang CXX=clang++ "$@"
}

# library PROGRAM NAME OPTION...: instruments one of its libraries into lib/.
library() {
	mkdir -p lib
	instrument "$(ldd "$1" | awk -v name="$2" '$1 == name { print $3 }')" \
		"lib/$2" "${@:3}" &&
		LD_LIBRARY_PATH=lib ldd "$1" | grep "=> lib/$2"
}

runtime_libraries() {
	local name
	for name in libstdc++.so.6 libgcc_s.so.1 libc.so.6; do
		library ./program $name --nop || return
	done
	LD_LIBRARY_PATH=lib "${LIMIT[@]}" ./program.nop >target.out
	ended_natively $?
}

gzip_works() {
	instrument "$(command -v gzip)" gzip --nop --stores &&
		./gzip -9n <"$MSCTL" >packed && gzip -9n <"$MSCTL" | cmp - packed &&
		./gzip -d <packed | cmp - "$MSCTL"
}

gzip_works_emulated() {
	instrument "$(command -v gzip)" gzip &&
		emulated ./gzip -n <"$ROOT/COPYING" >packed &&
		gzip -n <"$ROOT/COPYING" | cmp - packed
}

# sqlite_works ROWS OPTION...
sqlite_works() {
	local script=(:memory: ".parameter set @rows $1"
		".read '$ROOT/selftests/bench/orders.sql'")
	run_natively sqlite3 "${script[@]}"
	instrument "$(command -v sqlite3)" sqlite3 "${@:2}" &&
		library ./sqlite3 libsqlite3.so.0 "${@:2}" || return
	emulated LD_LIBRARY_PATH=lib ./sqlite3 "${script[@]}" >target.out
	ended_natively $? && test -s target.out
}

# shared_library LIBRARY_FLAG PROGRAM_FLAG...
shared_library() {
	compile libown.so instrument/library.c -shared -fPIC -DLIBRARY "$1"
	compile program instrument/library.c -L. -lown "${@:2}"
	mkdir -p own && instrument libown.so own/libown.so && strip own/libown.so &&
		LD_LIBRARY_PATH=. run_natively ./program &&
		grep "equal 1 1 1, replaced 7" native.out &&
		LD_LIBRARY_PATH=own runs_copies program
}

debugger_unwinds() {
	compile program instrument/control.c -O1
	instrument program program.nop --nop &&
		gdb -nx -batch -ex run -ex backtrace ./program.nop >said 2>&1
	cat said
	grep -q '#3 .* descend.ptwrite' said && grep -q ' main.ptwrite' said
}

left() {
	grep -P "\t$1\t$2\t.*$3" left
}

check "gzip" gzip_works
check "gzip, emulated" gzip_works_emulated
with sqlite3 "sqlite3 and its library" sqlite_works 5000 --nop
with sqlite3 "sqlite3 and its library, emulated" sqlite_works 3

check "a library's pointers and interposition" shared_library -Wl,-z,lazy
check "a library's pointers: bound now, not PIE" shared_library -Wl,-z,now -fno-pie -no-pie
check "a library's pointers: with branch protection" shared_library -Wl,-z,ibtplt -Wl,-z,ibtplt

check "longjmp, signals and backtraces: -O0" control -O0
check "longjmp, signals and backtraces: -O2" control -O2 -fexceptions
check "longjmp, signals and backtraces: -O3, not PIE" control -O3 -fno-pie -no-pie
check "longjmp, signals and backtraces: static" control -Os -static
with clang "longjmp, signals and backtraces: clang" with_clang control -O2
with gdb "a debugger unwinds and names the copies" debugger_unwinds

with g++ "exceptions: -O0" exceptions -O0
with g++ "exceptions: -O2, stripped" exceptions -O2 -s
with g++ "exceptions: through instrumented runtime libraries" runtime_libraries
with g++ "exceptions: -O3, not PIE" exceptions -O3 -fno-pie -no-pie
with g++ "exceptions: static" built exceptions.cc -O1 -static
with g++ "exceptions: static PIE, stripped" built exceptions.cc -static-pie -s
with clang++ "exceptions: clang" with_clang exceptions -O2
with gfortran "Fortran: -O0" built heat.F90 -O0
with gfortran "Fortran: -O3" built heat.F90 -O3 -fno-backtrace
with gfortran "Fortran: emulated" runs_copies program

check "unwinding passes a function that starts with a loop" built pads.S
check "a label in a table equals its copy elsewhere" built labels.S -fno-pie -no-pie

check "awkward code still works" built awkward.S
check "a retpoline is listed" left function retpoline "calls into itself"
check "data in code is listed" left function holds_data "holds data"
check "data that decodes is listed" left function reads_itself "used as data"
check "code without an extent is listed" left function undescribed "extent"
check "a crowded start is listed" left path entered_twice "no room"
check "an unproven jump is listed" left path label_offsets "not proven"
check "a jump into an instruction is listed" left path skips_prefix "middle"
check "a string instruction is listed" left access copies "repeated string"
