#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The symbolizer against binutils: addr2line, nm, objdump and readelf.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

SOURCES=$WORKLOADS/symbols
objects_of san "$ROOT"/user/{symbol,util}/*.c
gcc -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
	-I"$ROOT/include" -I"$ROOT/user" -o lookup "$SOURCES/lookup.c" \
	"${OBJECTS[@]}" -ldw -lelf -ldeflate -liberty -lZydis -ljansson -lm || exit 1

build() {
	gcc -O2 -g -o "$1" "$SOURCES/inlined.c" "${@:2}" || exit 1
}

# Link-time addresses on stdin become offsets in FILE.
to_offsets() {
	local offset base address
	read -r offset base < <(readelf -lW "$1" 2>/dev/null |
		awk '$1 == "LOAD" && / E / { print $2, $3 }')
	while read -r address; do
		printf '%x\n' $((0x$address - base + offset))
	done
}

# The address of each instruction of FILE, but padding, in functions like REGEX.
instructions() {
	objdump -d --no-show-raw-insn "$1" | awk -v wanted="^<($2)>:" '
		/^[0-9a-f]+ </ { inside = $2 ~ wanted }
		inside && /^ +[0-9a-f]+:/ && !/nop|xchg +%ax/ { print substr($1, 1, length($1) - 1) }'
}

# The same as "lookup FILE", by addr2line.
by_addr2line() {
	addr2line -afis -e "$1" | sed 's/ (discriminator.*//; s/\.\(cold\|constprop.*\)$//' |
		awk '/^0x/ { if (NR > 1) print line; line = ""; next }
			{ line = line (line ? "|" : "") $0 } END { print line }'
}

OURS='main|exported.*|hidden.*'

# agrees FILE [TRUTH]: on every instruction; TRUTH is FILE before stripping.
agrees() {
	local truth=${2:-$1}
	instructions "$truth" "$OURS" >addresses
	by_addr2line "$truth" <addresses >expected
	to_offsets "$truth" <addresses | ./lookup "$1" >found
	grep -q '^fetch|inlined.c:[0-9]*|fetch_pair|.*|exported|' expected &&
		diff expected found
}

# names FILE TRUTH REGEX: what FILE calls the code of TRUTH's functions.
names() {
	instructions "$2" "$3" | to_offsets "$2" | ./lookup "$1" |
		awk -F'|' '{ print $(NF - 1) }' | sort -u | paste -sd' '
}

# symbol_ranges FILE REGEX: from nm, as "lookup FILE NAME" prints them.
symbol_ranges() {
	local start size name offset kind
	nm -nS "$1" | awk -v wanted="^($2)$" '$3 ~ /[tTwW]/ && $4 ~ wanted' |
		while read -r start size _ name; do
			offset=$(to_offsets "$1" <<<"$start")
			[[ $name = *.cold ]] && kind=inside || kind=entry
			printf '%s %x %s\n' "$offset" $((0x$offset + 0x$size)) $kind
		done
}

# finds FILE NAME REGEX [TRUTH]
finds() {
	symbol_ranges "${4:-$1}" "$3" >expected
	[ -s expected ] && ./lookup "$1" "$2" | diff expected -
}

build pie
check "inlined frames and lines" agrees pie
for flags in -no-pie -static -gdwarf-4 -gz "-ffunction-sections -Wl,--gc-sections"; do
	# shellcheck disable=SC2086
	build variant $flags
	check "inlined frames and lines with $flags" agrees variant
done
build split -gsplit-dwarf
check "split DWARF" agrees split pie
objcopy --remove-section .debug_aranges pie no-aranges
check "no .debug_aranges, as from clang" agrees no-aranges pie

# Separate debug files

build whole -rdynamic
objcopy --only-keep-debug --compress-debug-sections whole app.debug
strip -o app whole
objcopy --add-gnu-debuglink=app.debug app
check "a debug link" agrees "$TMP/app" whole
mkdir .debug && mv app.debug .debug
check "a debug link into .debug" agrees "$TMP/app" whole

id=$(readelf -n app | awk '/Build ID/ { print $3 }')
install -D .debug/app.debug "root/.build-id/${id:0:2}/${id:2}.debug"
objcopy --only-keep-debug pie .debug/app.debug
MEMSAMP_DEBUG_DIR=$TMP/root check "a build id" agrees "$TMP/app" whole
check_eq "another build's debug file is not used" 'exported|??:0' \
	"$(instructions whole exported | to_offsets whole | ./lookup "$TMP/app" | sort -u)"

# served FILE: what "exported" resolves to if a debuginfod server has FILE for app.
served() {
	install -D "$1" "server/buildid/$id/debuginfo"
	rm -rf cache
	instructions whole exported | to_offsets whole | head -n 1 |
		DEBUGINFOD_URLS=file://$TMP/server DEBUGINFOD_CACHE_PATH=$TMP/cache ./lookup "$TMP/app"
}

if /sbin/ldconfig -p | grep -q libdebuginfod.so; then
	check_match "a debuginfod server" 'inlined.c:[0-9]+$' \
		"$(served "root/.build-id/${id:0:2}/${id:2}.debug")"
	check_eq "another build's file from a server is not used" 'exported|??:0' \
		"$(served .debug/app.debug)"
else
	skip "a debuginfod server" "the client library is not installed"
fi

build no-id -Wl,--build-id=none
objcopy --only-keep-debug no-id by-crc.debug
strip -o by-crc no-id
objcopy --add-gnu-debuglink=by-crc.debug by-crc
check "a debug link without a build id" agrees by-crc no-id
echo >>by-crc.debug
check_match "a wrong checksum is noticed" '^by-crc\+0x' "$(names by-crc no-id main)"

# Stripped code

start=$(nm whole | awk '$3 ~ /^hidden/ { sub(/^0+/, "", $1); print $1 }')
check_eq "a stripped function does not take its neighbour's name" \
	"app+0x$start" "$(names app whole 'hidden.*')"
check "and is found by the name that it gets" finds app "app+0x$start" 'hidden.*' whole
build static -static
strip -o bare static
start=$(nm static | awk '$3 == "main" { sub(/^0+/, "", $1); print $1 }')
check_eq "stripped and static" "bare+0x$start" "$(names bare static main)"

if is_x86; then
	for flags in -Wl,-z,lazy "-fcf-protection -Wl,-z,ibtplt,-z,now"; do
		# shellcheck disable=SC2086
		build stubs $flags
		for stub in printf@plt abort@plt __cxa_finalize@plt; do
			check_eq "$stub with $flags" $stub "$(names stubs stubs $stub)"
		done
	done
fi

# From names to code

check "a function with its cold part" finds pie exported 'exported(.cold)?'
check "a clone" finds pie hidden 'hidden.constprop.*'
check_eq "a part of a name finds nothing" "" "$(./lookup pie export)"

# Just those instructions lie in the ranges that addr2line puts in NAME.
finds_inlined() {
	local offset frames start end inside
	./lookup pie "$1" >ranges
	instructions pie "$OURS" >addresses
	[ -s ranges ] && ! grep entry ranges || return
	while read -r offset frames; do
		inside=0
		while read -r start end _; do
			((0x$offset >= 0x$start && 0x$offset < 0x$end)) && inside=1
		done <ranges
		[[ "|$frames" = *"|$1|"* ]]
		[ $? != $inside ] || { echo "at $offset: $frames" && return 1; }
	done < <(paste <(to_offsets pie <addresses) <(by_addr2line pie <addresses))
}
check "inlined copies" finds_inlined fetch
check "inlined copies with what they inline" finds_inlined fetch_pair

if have g++; then
	g++ -O2 -g -o shapes "$SOURCES/shapes.cc" || exit 1
	check_eq "C++ names are as c++filt gives them" \
		"$(nm shapes | grep -o '_ZN.*' | c++filt -p | sort -u | paste -sd' ')" \
		"$(names shapes shapes '_ZN.*')"
	while IFS='|' read -r name symbols; do
		check "C++: $name" finds shapes "$name" "$symbols"
	done <<-'END'
		sum|_ZNK8geometry4Grid3sumE.*
		Grid::sum|_ZNK8geometry4Grid3sumE.*
		geometry::Grid::sum(int, int)|_ZNK8geometry4Grid3sumEii
		geometry::Grid::sum(int) const|_ZNK8geometry4Grid3sumEi
		_ZNK8geometry4Grid3sumEi|_ZNK8geometry4Grid3sumEi
		twice|_ZN8geometry5twiceI.*
		geometry::twice<int>|_ZN8geometry5twiceIi.*
		Grid::operator[]|_ZNK8geometry4GridixEi
	END
else
	skip "C++" "g++ is not installed"
fi

if have gfortran; then
	gfortran -O1 -fno-inline -g -fopenmp -o solver "$SOURCES/solver.f90" || exit 1
	check_eq "Fortran names" "rescale solver::relax" \
		"$(names solver solver '__solver_MOD_relax.*|rescale_')"
	for name in relax RELAX solver::relax __solver_MOD_relax; do
		check "Fortran: $name" finds solver $name '__solver_MOD_relax(._omp_fn.0)?'
	done
	for name in rescale rescale_; do
		check "Fortran: $name" finds solver $name rescale_
	done
else
	skip "Fortran" "gfortran is not installed"
fi

# Files that are not what they should be

: >empty
for file in empty missing "$SOURCES/inlined.c"; do
	check_eq "no ELF file: ${file##*/}" '??|??:0' "$(./lookup "$file" <<<1000)"
done

survives_damage() {
	local size round byte place
	size=$(stat -c %s "$1")
	instructions "$1" "$OURS|.*plt" | to_offsets "$1" >offsets
	RANDOM=1
	for round in {1..40}; do
		head -c $((round % 8 ? size : RANDOM % size)) "$1" >damaged
		for _ in {1..8}; do
			printf -v byte '\\x%x' $((RANDOM % 256))
			place=$((RANDOM % size))
			printf %b "$byte" |
				dd of=damaged bs=1 seek=$place conv=notrunc status=none
		done
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
			./lookup damaged <offsets >/dev/null || return
	done
}
check "damaged files do not crash it" survives_damage pie
