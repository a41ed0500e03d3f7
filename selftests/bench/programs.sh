# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# The programs that are measured, and their inputs.

ALL_PROGRAMS=(gzip xz zstd sqlite3 sort cc matmul spmv stencil hash graph)

# Sizes that give about two million accesses, which Lackey can finish.
declare -A SMALL=([gzip]=40000 [xz]=4000 [zstd]=70000 [sqlite3]=100
	[sort]=150000 [cc]=1 [matmul]=6400 [spmv]=7000 [stencil]=110000
	[hash]=400000 [graph]=50000)

# Beyond these sizes a program makes more passes over the same input.
declare -A LARGEST=([gzip]=16000000 [xz]=16000000 [zstd]=16000000
	[matmul]=250000 [spmv]=500000 [stencil]=4000000 [hash]=2000000
	[graph]=1000000)

is_call_heavy() {
	[[ $1 = sqlite3 || $1 = sort || $1 = cc ]]
}

is_kernel() {
	[ -e "$BENCH/kernels/$1.c" ]
}

# prepare PROGRAM SIZE: makes the input and sets COMMAND.
prepare() {
	local size=$2 passes=1 largest=${LARGEST[$1]:-$2}

	if ((size > largest)); then
		passes=$(((size + largest - 1) / largest))
		size=$((size / passes))
	fi
	case $1 in
	gzip | xz | zstd)
		./make-text "$size" >input
		COMMAND=("$1" -c)
		[ "$1" = gzip ] || COMMAND+=(-T1)
		[ "$1" != zstd ] || COMMAND+=(--single-thread --no-asyncio)
		while ((passes--)); do
			COMMAND+=(input)
		done
		;;
	sort)
		./make-text "$size" >input
		COMMAND=(sort --parallel=1 -S 1G -T . "-k2,3" "-k1,1n" input)
		;;
	sqlite3)
		COMMAND=(sqlite3 :memory: ".parameter set @rows $size"
			".read '$BENCH/orders.sql'")
		;;
	cc)
		awk -v functions="$size" -f "$BENCH/make-source.awk" >input.c
		COMMAND=("${CC:-gcc}" -O2 -w -S -o - input.c)
		;;
	*)
		COMMAND=("./$1" "$size" "$passes")
		;;
	esac
}

# prepare_for PROGRAM SECONDS: finds a size that takes about so long natively.
prepare_for() {
	local size=${SMALL[$1]} third=0 rate

	while prepare "$1" "$size" && measure "${COMMAND[@]}" &&
		holds "$CPU < $2 / 10"; do
		third=$CPU
		size=$((size * 3))
	done
	# The slope between two sizes leaves out the time for setting up.
	rate="$size / $CPU"
	if holds "$third && $CPU > 1.5 * $third"; then
		rate="$size * 2 / 3 / ($CPU - $third)"
	fi
	holds "$CPU >= $2" ||
		prepare "$1" "$(calculate %.0f "$size + ($2 - $CPU) * $rate")"
}
