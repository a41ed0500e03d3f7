# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What "make fuzz" and the test suite's short run share.

SEEDS=$ROOT/selftests/fuzz/seeds
TARGETS=("$SEEDS"/*/)
TARGETS=("${TARGETS[@]%/}")
TARGETS=("${TARGETS[@]##*/}")

# run_fuzzer guided|blind TARGET FOLDER ARGUMENT...: paths must be absolute.
run_fuzzer() {
	FUZZ_TARGET=$2 FUZZ_FOLDER=$3 TMPDIR=$3 "$BUILD/fuzz/$1" \
		-timeout=60 -len_control=50 -entropic=0 -malloc_limit_mb=1100 "${@:4}"
}
