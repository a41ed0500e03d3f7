# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with "run"
#
# The programs whose runs are predicted. Each makes 50 to 100 million accesses.

# The estimators' constants are chosen on the first half alone.
TUNING=(cg ft hash phase matmul xz sqlite3 sort perl bzip2)
HELD_OUT=(mg is records threads graph gzip zstd cc awk jq)

declare -A KERNEL_ARGUMENTS=([cg]="40000 24" [ft]="64 3" [hash]="1500000 12"
	[phase]="400000 900" [matmul]="80000 1" [mg]="64 9" [is]="1500000 5"
	[records]="100000 270" [threads]="3000000 8" [graph]="400000 8")

kind_of() {
	if [ -v "KERNEL_ARGUMENTS[$1]" ]; then echo kernel; else echo real; fi
}

kernel_source() {
	if [ -e "$ACCURACY/kernels/$1.c" ]; then
		echo "$ACCURACY/kernels/$1.c"
	else
		echo "$BENCH/kernels/$1.c"
	fi
}

# set_up PROGRAM: builds it or makes its input, and sets COMMAND.
# shellcheck disable=SC2016 # the dollars belong to other languages
set_up() {
	case $1 in
	gzip) prepare gzip 1600000 ;;
	xz) prepare xz 200000 ;;
	zstd) prepare zstd 4500000 ;;
	sqlite3) prepare sqlite3 12000 ;;
	sort) prepare sort 4000000 ;;
	cc) prepare cc 5 ;;
	bzip2)
		./make-text 600000 >input
		COMMAND=(bzip2 -c input)
		;;
	perl)
		./make-text 600000 >input
		COMMAND=(perl -ne 'for (split) { $n{"$p $_"}++; $p = $_ }
			END { print scalar(keys %n), "\n" }' input)
		;;
	awk)
		./make-text 1200000 >input
		COMMAND=(awk '{ for (i = 2; i <= NF; i++) n[$(i - 1) " " $i]++ }
			END { for (pair in n) sum += n[pair]; print sum }' input)
		;;
	jq)
		./make-text 170000 >input
		COMMAND=(jq -Rn '[inputs | split(" ") | {key: .[1], words: .}] |
			group_by(.key) | map(length) | max' input)
		;;
	*)
		compile "$1" "$(kernel_source "$1")" -pthread
		read -ra COMMAND <<<"./$1 ${KERNEL_ARGUMENTS[$1]}"
		;;
	esac
}
