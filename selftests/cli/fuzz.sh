#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Every seed and past finding of the fuzzer, and the same mutations of them each
# time, under ASan and UBSan.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../fuzz/lib.sh
. "$ROOT/selftests/fuzz/lib.sh"

RUNS=300

is_x86 || skip_all "the fuzzer is for x86-64"
[ -e "$("${FUZZ_CC:-clang}" -print-file-name=libclang_rt.fuzzer-x86_64.a)" ] ||
	skip_all "libFuzzer (libclang-rt-dev) is not installed"
make_there -s "${BUILD#"$ROOT"/}/fuzz/blind" >/dev/null || exit 1

for target in "${TARGETS[@]}"; do
	mkdir "$target"
	seeds=("$SEEDS/$target"/*)
	# A list has an order, unlike a folder; and nothing depends on the time.
	if run_fuzzer blind "$target" "$TMP/$target" -seed=1 -runs=$RUNS \
		-use_cmp=0 -use_memmem=0 -artifact_prefix="$BUILD/fuzz/$target-" \
		-seed_inputs="$(IFS=, && echo "${seeds[*]}")" 2>log &&
		grep -q "^Done $RUNS runs" log; then
		pass "$target: ${#seeds[@]} seeds and their mutations"
	else
		fail "$target" "$(grep -v '^#[0-9]' log | cut -c 1-200 | tail -n 60)"
	fi
done
