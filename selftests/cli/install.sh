#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install, a program built against what it installs, and the quick start.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

unset MAKEFLAGS
STAGE=$TMP/stage
HOME_DIR=$STAGE/opt/ms
check "make install" make_there install KDIR= PREFIX=/opt/ms DESTDIR="$STAGE"
check_eq "nothing lands outside PREFIX" "" \
	"$(find "$STAGE" ! -type d ! -path "$HOME_DIR/*")"
check "the whole manual is installed" diff -r "$ROOT/Documentation" "$HOME_DIR/share/doc/memsamp"
check "the module's header compiles by itself" cc -fsyntax-only -Wall -Wextra -Werror \
	-I"$HOME_DIR/include" -include linux/memsamp.h -x c /dev/null
check_match "make says when it has no kernel headers" "No kernel headers" "$(make_there KDIR=)"

exported() {
	nm "$@" --defined-only | awk 'NF == 3 { print $3 }' | sort
}
declared=$(grep -ho '\bmst_[a-z_]*(' "$HOME_DIR/include/memsamp/trace.h" | tr -d '(' | sort -u)
check_eq "the shared library exports just what the header declares" \
	"$declared" "$(exported -D "$HOME_DIR/lib/libmemsamp.so")"
check_eq "and so does the static one" "$declared" "$(exported -g "$HOME_DIR/lib/libmemsamp.a")"

needs_burst

"$HOME_DIR/bin/msctl" record --mode full true 2>/dev/null
counts=$("$MSCTL" dump | awk -F, '{ count[$7]++ }
	END { print count["load"] " loads, " count["store"] " stores" }')

# build_example PKG_CONFIG_OPTION...
build_example() {
	local flags
	read -ra flags < <(PKG_CONFIG_PATH=$HOME_DIR/lib/pkgconfig \
		PKG_CONFIG_SYSROOT_DIR=$STAGE pkg-config "$@" --cflags --libs memsamp)
	cc "$@" -o read-trace "$ROOT/examples/read-trace.c" "${flags[@]}"
}
build_example
check_eq "the example reads a trace through pkg-config" "$counts" \
	"$(LD_LIBRARY_PATH=$HOME_DIR/lib ./read-trace)"
build_example --static
check_eq "also when linked statically" "$counts" "$(./read-trace)"

check_match "quickstart reports on its example" 'checksum.*sum_by_(rows|columns)' \
	"$("$ROOT/scripts/quickstart" 2>&1)"
seq 20000 >numbers
"$ROOT/scripts/quickstart" -- gzip -k numbers >report 2>&1
check_eq "and on a command, in the caller's folder" "0 20000" "$? $(zcat numbers.gz | wc -l)"
said=$("$ROOT/scripts/quickstart" -- no-such-command 2>/dev/null)
check_eq "but shows no older trace if that cannot run" "127 " "$? $said"
