# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# What msctl must show of plant. Needs lib.sh, and a source in $SOURCE.

# shellcheck disable=SC2034 # The levels, for the tests.
ALL="0 1 2 3 4 5"

# value FILE KEY...: the number at the first KEY, then the next below it, and so
# on, in a report's JSON.
value() {
	local file=$1
	shift
	awk -v path="$*" 'BEGIN { count = split(path, keys); at = 1 }
		$1 == "\"" keys[at] "\":" && at++ == count { print $2 + 0; exit }' "$file"
}

# record NAME ARGUMENT...: leaves NAME.mst, .err, .csv and .json.
record() {
	local name=$1
	shift
	msctl record --source "$SOURCE" -o "$name.mst" "$@" </dev/null 2>"$name.err"
	show "$name"
}

# hold_plant ROUNDS: starts it as $target, which waits for release_plant.
hold_plant() {
	rm -f go
	mkfifo go
	plant "$1" threads <go &
	target=$!
	exec 3>go
	wait_until grep -q 10000000- /proc/$target/maps
}

# attach NAME ARGUMENT...: starts a session, for which release_plant waits.
attach() {
	local name=$1
	shift
	msctl start -o "$name.mst" "$@" >/dev/null 2>"$name.err" 3>&-
}

is_complete() {
	msctl report --json --view summary "$1.mst" | grep -q '"complete": true'
}

# release_plant NAME: leaves what record does.
release_plant() {
	echo >&3
	wait "$target"
	msctl stop --all 2>/dev/null
	wait_until is_complete "$1"
	show "$1"
}

check_exclusive() {
	check_refusal "a second recording is refused" 125 'another session' \
		msctl record --source "$SOURCE" -o no.mst -- true
}

show() {
	msctl dump "$1.mst" >"$1.csv" 2>/dev/null
	msctl report --json "$1.mst" >"$1.json"
}

# accesses NAME: the distinct ones, as KIND:SIZE:ADDRESS.
accesses() {
	awk -F , 'NR > 1 { print $7 ":" $6 ":" $5 }' "$1.csv" | sort -u | xargs
}

# planted KIND PAGES LEVELS: likewise, for those of plant.
planted() {
	local page level first=0
	[ "$1" = load ] || first=16
	for page in $2; do
		for level in $3; do
			printf '%s:8:0x%x\n' "$1" \
				$((0x10000000 + page * 0x10000 + (first + level) * 64))
		done
	done | xargs
}

# check_levels TITLE NAME: each address was planted with one level and latency.
check_levels() {
	local level seen expected='' actual='' cycles=0 number=0
	for level in L1 LFB L2 L3 DRAM remote; do
		seen=$(grep -c "$(printf ',0x100.0%03x,' $((number * 64)))" "$2.csv")
		expected="$expected $seen"
		actual="$actual $(value "$2.json" levels $level)"
		cycles=$((cycles + seen * (10 + 100 * number)))
		number=$((number + 1))
	done
	check_eq "$1" "$expected $cycles" "$actual $(value "$2.json" latency_total)"
}
