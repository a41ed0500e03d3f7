# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Totals against a single-stepped run, and against assembly with known counts.

# exact_row NAME TRUTH: counts COMMAND's accesses in both exact modes.
exact_row() {
	local mode totals=()
	for mode in counted full; do
		rm -f trace.mst
		"${REPEATABLE[@]}" "$MSCTL" record --source burst --mode $mode \
			-o trace.mst -- "${COMMAND[@]}" >stdout 2>stderr ||
			die "cannot record $1: $(cat stderr)"
		totals+=("$(report .accesses.value)")
	done
	row "$1" "$2" "${totals[@]}" \
		"$(verdict "${totals[0]} == $2 && ${totals[1]} == $2")"
}

section_counts() {
	local workloads=$BENCH/../workloads program
	local stated_row_bytes=32

	# One layout and one environment. The oracle knows no AVX-512 masks.
	REPEATABLE=(env -i "PATH=$PATH" "MEMSAMP_RUNTIME_DIR=$MEMSAMP_RUNTIME_DIR"
		"GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"
		setarch -R)
	compile oracle "$workloads/tools/oracle.c" -lZydis

	table "accesses, against a single-stepped run" program stepped counted \
		full ""
	for program in "${PROGRAMS[@]}"; do
		# The oracle follows one thread, and others read a clock or
		# random bytes, so that no two of their runs are alike.
		is_kernel "$program" || [[ $program = gzip || $program = sort ]] ||
			continue
		prepare "$program" $((${SMALL[$program]} / 100))
		"${REPEATABLE[@]}" ./oracle -c stepped "${COMMAND[@]}" >stdout
		exact_row "$program" "$(cat stepped)"
	done

	table "accesses, against assembly with known counts" program known \
		counted full ""
	for program in plain stack indirect strings; do
		compile known "$workloads/exact/$program.S" -nostdlib -static
		objcopy --dump-section .expect=stated known
		COMMAND=(./known)
		exact_row $program $(($(stat -c %s stated) / stated_row_bytes))
	done
}
