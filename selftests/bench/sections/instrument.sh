# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The nop form of "msctl instrument": what it costs, and, by a full trace of it,
# what it covers and how many packets its proxies save.

# instrument_twins FILE OPTION...: writes nop/FILE, and nop/FILE.pt beside it.
instrument_twins() {
	local output=nop/${1##*/}
	rm -f "$output" "$output.pt"
	{
		"$MSCTL" instrument "$@" --nop -o "$output" &&
			"$MSCTL" instrument "$@" -o "$output.pt"
	} 2>stderr || die "cannot instrument $1: $(cat stderr)"
}

# instrument_program PROGRAM: with all its libraries, the C library too.
instrument_program() {
	local file=./$1 library
	if [ "$1" = cc ]; then
		file=$("${CC:-gcc}" -print-prog-name=cc1)
	elif ! is_kernel "$1"; then
		file=$(command -v "$1")
	fi
	instrument_twins "$file"
	for library in $(ldd "$file" | awk '$2 == "=>" { print $3 }'); do
		[ -e "nop/${library##*/}" ] || instrument_twins "$library"
	done
}

# use_nop_form PROGRAM: changes COMMAND.
use_nop_form() {
	if [ "$1" = cc ]; then
		COMMAND+=(-Bnop/)
	else
		COMMAND[0]=nop/$1
	fi
	COMMAND=(env "LD_LIBRARY_PATH=$PWD/nop" "${COMMAND[@]}")
}

# count_ptwrites PROGRAM: sets VARYING, COVERED, REPEATED and PACKETS.
count_ptwrites() {
	prepare "$1" $((${SMALL[$1]} * 10))
	use_nop_form "$1"
	measure_recording --mode full
	./count-ptwrites trace.mst >counts
	read -r VARYING COVERED REPEATED PACKETS <counts
}

# nop_overhead PROGRAM: sets OVERHEAD, in percent. The two runs share one CPU,
# so that they meet the same disturbances.
nop_overhead() {
	local pinned native
	pinned=(taskset -c "$(taskset -cp $$ | sed 's/.*[^0-9]//')")
	prepare_for "$1" "$(calculate %g "$RUN_SECONDS / 5")"
	"${pinned[@]}" ./measure native.usage "${COMMAND[@]}" >native.out </dev/null &
	native=$!
	use_nop_form "$1"
	"${pinned[@]}" ./measure nop.usage "${COMMAND[@]}" >nop.out </dev/null ||
		die "the instrumented $1 failed"
	wait $native || die "$1 failed"
	cmp -s native.out nop.out || die "instrumenting changed the output of $1"
	read -r NATIVE _ <native.usage
	read -r CPU _ <nop.usage
	OVERHEAD=$(calculate %.1f "100 * ($CPU / $NATIVE - 1)")
}

# proxy_saving KERNEL LEVEL: prints the packets without proxies over those with.
proxy_saving() {
	local without
	mkdir -p "level$2"
	compile "level$2/$1" "$BENCH/kernels/$1.c" "$2"
	instrument_twins "level$2/$1" --no-proxies
	count_ptwrites "$1"
	without=$PACKETS
	instrument_twins "level$2/$1"
	count_ptwrites "$1"
	calculate %.2fx "$without / $PACKETS"
}

section_instrument() {
	local program share
	compile count-ptwrites "$BENCH/count-ptwrites.c" -I"$BENCH/../../include" \
		"${MSCTL%/*}/libmemsamp.a" -lzstd
	mkdir nop

	table "instrument --nop, with all libraries: overhead, and the share of \
their executed loads, other than constant ones, that have a ptwrite" \
		program native overhead target "" covered target "" "rep strings"
	for program in "${PROGRAMS[@]}"; do
		instrument_program "$program"
		nop_overhead "$program"
		count_ptwrites "$program"
		share=$(calculate %.1f "100 * $COVERED / $VARYING")
		row "$program" "$(calculate %.2f "$NATIVE")" "$OVERHEAD%" 10% \
			"$(verdict "$OVERHEAD < 10")" "$share%" 95% \
			"$(verdict "$share >= 95")" \
			"$(calculate %.1f%% "100 * $REPEATED / $VARYING")"
	done

	rm -f nop/*
	table "packets without proxies, over those with (MemGaze: 1.2x and 2x)" \
		program -O3 -O0
	for program in "${PROGRAMS[@]}"; do
		! is_kernel "$program" || row "$program" \
			"$(proxy_saving "$program" -O3)" "$(proxy_saving "$program" -O0)"
	done
}
