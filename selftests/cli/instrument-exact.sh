#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# With ptwrite emulated, the packets and the table give the accesses that burst
# sees in the original; and the static classes are those that the source states.

# shellcheck source=instrument/lib.sh
. "$(dirname "$0")/instrument/lib.sh"

SOURCE=$WORKLOADS/instrument/accesses.c

# build COMPILER FLAG...: and records the truth.
build() {
	CC=$1 compile program instrument/accesses.c \
		"$WORKLOADS/instrument/forms.S" -Wl,--build-id "${@:2}"
	record --mode full -- ./program >native.out 2>native.err
}

# Sets EQUAL, IMPLIED and SKIPPED.
decodes() {
	emulated ./program.pt >target.out && same_lines native.out target.out &&
		./decode program.pt packets "$TRACE" >counts || return
	read -r EQUAL IMPLIED SKIPPED <counts
}

# exact OPTION...
exact() {
	instrument program program.pt "$@" && decodes || return
	same "loads without a packet" "$IMPLIED" "$SKIPPED" || return
	((EQUAL > 500)) || complain "only $EQUAL addresses were compared"
}

built_exact() {
	build "$@" && exact && exact --stores
}

# Each marked line has loads of its class, and of no other but constant.
classes_as_marked() {
	./decode program.pt | grep -E '(strided|irregular) load' >sites
	cut -d' ' -f1 sites | addr2line -e program.pt |
		sed 's/ .*//' | paste -d' ' - sites | sed -n 's/.*accesses\.c://p' |
		cut -d' ' -f1,3 | sort -u >found
	grep -nE '; /\* (strided|irregular) \*/' "$SOURCE" |
		sed -E 's|:.*/\* (.*) \*/| \1|' | sort >marked
	join <(cut -d' ' -f1 marked) found >judged
	same_lines marked judged
}

only_functions() {
	./decode program.pt | cut -d' ' -f1 | addr2line -fie program.pt |
		sed -n 'p;n' | sort -u | paste -sd' '
}

survives() {
	instrument program program.pt && "$1" program.pt 2>said &&
		same "warnings" "" "$(cat said)" && decodes &&
		same "loads without a packet" "$IMPLIED" "$SKIPPED"
}

# The copies lie beyond the anonymous mapping of .bss.
burst_follows_copies() {
	instrument program program.nop --nop &&
		record --mode full -- ./program.nop >target.out &&
		report_has ".accesses.method == \"exact\" and $(saw by_switch.ptwrite)"
}

build_decoder
build gcc -O0
instrument program program.pt 2>said
emulated ./program.pt >/dev/null
logged_packets || skip_all "this processor has PTWRITE, so it cannot be emulated"

check "gcc -O0" exact
check "gcc -O0: classes" classes_as_marked
with_proxies=$(stat -c %s packets)
check "no proxies" exact --no-proxies
check_eq "no proxies: nothing is implied" 0 "$IMPLIED"
check "proxies save packets" test "$(stat -c %s packets)" -gt $((with_proxies * 3 / 2))
check "gcc -O0, stores" exact --stores

instrument program program.pt --function sum_list --function by_switch 2>said
check "chosen functions" decodes
check_eq "chosen functions: none of their loads is lost" "$IMPLIED" "$SKIPPED"
check_eq "chosen functions: no others are traced" "by_switch sum_list" "$(only_functions)"

check "gcc -O1, not PIE" built_exact gcc -O1 -fno-pie -no-pie
check "gcc -O1: classes" classes_as_marked
check "gcc -O2, with branch protection" built_exact gcc -O2 -fcf-protection
check "gcc -O2: classes" classes_as_marked
check "the table survives strip" survives strip
with llvm-strip "the table survives llvm-strip" survives llvm-strip
check "gcc -O3" built_exact gcc -O3 -Wl,-z,pack-relative-relocs
check "gcc -O0, not PIE" built_exact gcc -O0 -fno-pie -no-pie
with clang "clang -O0" built_exact clang -O0 -gdwarf-4
with clang "clang -O0: classes" classes_as_marked
with clang "clang -O2, not PIE" built_exact clang -O2 -fno-pie -no-pie
with clang "clang -O3" built_exact clang -O3
with ld.lld "linked by lld" built_exact gcc -O2 -fuse-ld=lld
check "burst records the nop form" burst_follows_copies
