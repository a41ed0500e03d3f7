#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The installed reader library, as a program outside the tree uses it.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

stored=$ROOT/selftests/formats/v1.mst
export PKG_CONFIG_PATH=$TMP/lib/pkgconfig LD_LIBRARY_PATH=$TMP/lib
check "it installs" make_there install PREFIX="$TMP" DESTDIR= KDIR=
read -ra flags < <(pkg-config --cflags --libs memsamp)
read -ra static_flags < <(pkg-config --static --cflags --libs memsamp)

# check_example NAME COMPILER ARGUMENT...
check_example() {
	check_eq "$1" "11 loads, 6 stores" \
		"$("${@:2}" -Wall -Wextra -Werror -o read-trace 2>&1 &&
			./read-trace "$stored")"
}

example=$ROOT/examples/read-trace.c
check_example "the example reads a trace as strict C11" \
	gcc -std=c11 -pedantic "$example" "${flags[@]}"
check_example "linked statically" gcc -static "$example" "${static_flags[@]}"
if have g++; then
	check_example "and as C++" g++ -x c++ "$example" "${flags[@]}"
fi
check_refusal "it passes on the library's message" 1 "not a memsamp trace" \
	./read-trace "$example"

declared=$(grep -v '^ \*\|^/\*' include/memsamp/trace.h |
	grep -o 'mst_[a-z_]*(' | tr -d '(' | sort)
check_eq "the shared library exports the header and no more" "$declared" \
	"$(nm -D --defined-only lib/libmemsamp.so | awk '{ print $3 }' | sort)"
check_eq "so does the archive" "$declared" \
	"$(nm -g --defined-only lib/libmemsamp.a | awk '$3 { print $3 }' | sort)"
check_eq "it neither prints nor exits" "" \
	"$(nm -D --undefined-only lib/libmemsamp.so |
		grep -Ew '_?[eE]xit|abort|stdout|stderr|printf|puts|perror')"
