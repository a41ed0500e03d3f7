# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of "msctl instrument" share.

# shellcheck source=../burst/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../burst/lib.sh"

# instrument INPUT OUTPUT [OPTION...]: replaces OUTPUT; the list goes to "left".
instrument() {
	rm -f "$2"
	msctl instrument "$1" -o "$2" --list "${@:3}" >left
}

build_decoder() {
	compile decode instrument/decode.c -O0 -I"$ROOT/user" \
		"$ROOT"/user/{decode/x86_ptwrite_table,symbol/binary,util/alloc}.c \
		"$BUILD/libmemsamp.a" -ldw -lelf -ldeflate -lzstd
}

# emulated COMMAND...: runs it with ptwrite emulated, and logged to "packets".
emulated() {
	[ -e emulate.so ] || compile emulate.so instrument/emulate.c -shared -fPIC
	"${LIMIT[@]}" env PTWRITE_LOG="$TMP/packets" LD_PRELOAD="$TMP/emulate.so" "$@"
}

# Nothing is logged where the processor executes ptwrite itself.
logged_packets() {
	(($(stat -c %s packets) > 16))
}

# unchanged PROGRAM [OPTION...]: its nop form does what it does.
unchanged() {
	run_natively "./$1"
	same "native status" 0 "$NATIVE_STATUS" &&
		instrument "$1" "$1.nop" --nop "${@:2}" || return
	"${LIMIT[@]}" "./$1.nop" >target.out
	ended_natively $?
}
