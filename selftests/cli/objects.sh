#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Objects, fields, flows and sharing of real programs, whose counts are known.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

needs_burst

# study SOURCE COMPILER FLAG...: leaves the views in report.json.
study() {
	SOURCE=$1
	LABEL="$2 $3"
	have "$2" || {
		skip "$LABEL" "it is not installed"
		return 1
	}
	rm -f trace.mst report.json
	if ! { "${@:2}" -g -o program "$WORKLOADS/objects/$SOURCE" &&
		"$MSCTL" record --mode full -o trace.mst -- ./program &&
		"$MSCTL" report trace.mst --json \
			--view objects,flow,sharing >report.json; } >log 2>&1; then
		fail "$LABEL: records $SOURCE" "$(cat log)"
		return 1
	fi
}

# site MARK: the place of the line that ends in this comment.
site() {
	echo "$SOURCE:$(grep -nE "[*/!] $1( \*/)?\$" "$WORKLOADS/objects/$SOURCE" |
		cut -d : -f 1)"
}

# ask WHO FILTER: $o is the object with that name, site or caller.
ask() {
	jq -r --arg who "$1" '(.objects[] | select(.name == $who or
		.site == $who or .caller == $who)) as $o | '"$2" report.json
}

# shellcheck disable=SC2016 # the variables are jq's
fields() {
	ask "$1" '[.fields[] | select(.object == $o.name) |
		"\(.name)=\(.seen)"] | sort | join(" ")'
}

# shellcheck disable=SC2016
facts() {
	ask "$1" '"\($o.kind) \($o.bytes) \($o.allocations)"'
}

# moved WHO FUNCTION: the bytes written and read.
# shellcheck disable=SC2016
moved() {
	ask "$1" '.flow[] | select(.object == $o.name and .function == "'"$2"'") |
		"\(.written.value) \(.read.value)"'
}

check_c() {
	check_eq "$LABEL: an array on the heap" "heap 32000 1" \
		"$(facts "$(site array)")"
	check_eq "$LABEL: its fields" \
		"particle.id=1000 particle.inner.mass=4000 particle.x=1000" \
		"$(fields "$(site array)")"
	check_eq "$LABEL: a global array" "static 32000 null" "$(facts table)"
	# shellcheck disable=SC2016
	check_eq "$LABEL: its declaration" "$(site table)" "$(ask table '$o.site')"
	check_eq "$LABEL: its fields" \
		"particle.inner.mass=2000 particle.x=1000" "$(fields table)"
	check_eq "$LABEL: a list" "heap 40000 1000" "$(facts "$(site links)")"
	check_eq "$LABEL: its fields" "link.key=1000 link.next=4000" \
		"$(fields "$(site links)")"
	check_eq "$LABEL: a payload does not pass for headers" header.length=1 \
		"$(fields "$(site header)")"
	check_match "$LABEL: an open array is one field" \
		'^bag.count=1 bag.items=[0-9]+$' "$(fields "$(site bag)")"
	check_eq "$LABEL: who writes the array and who reads it" \
		"12000 0, 0 12000" \
		"$(moved "$(site array)" place), $(moved "$(site array)" weigh)"
}

for build in "gcc -O0" "gcc -O2" "gcc -O2 -gsplit-dwarf" "clang -O2"; do
	# shellcheck disable=SC2086
	study fields.c $build && check_c
done

if [ -s report.json ]; then
	check_eq "--object takes a site" '["weigh","place"]' "$("$MSCTL" report \
		trace.mst --json --object "$(site array)" |
		jq -c '[.functions[:2][].name]')"
	check_eq "--object takes a name" 3000 "$("$MSCTL" report trace.mst \
		--json --object table | jq '.seen.loads + .seen.stores')"
	check_eq "the text shows the hot fields alone" "" "$("$MSCTL" report trace.mst \
		--view objects --top 999 | sed '1,/^Hottest fields/d' | grep -E '% +<0.1% ')"
	check_eq "the text fits 100 columns" "" "$("$MSCTL" report trace.mst \
		--view objects,flow,sharing | grep -E '.{101}')"
fi

for level in -O0 -O2; do
	study fields.cc g++ $level || continue
	check_eq "$LABEL: the loads of a field in a vector" 1000 "$("$MSCTL" report \
		trace.mst --json --view objects --function total |
		jq '.fields[] | select(.name == "Cell.heat").seen')"
	check_eq "$LABEL: an object from new" "heap 24 1" \
		"$(facts "$(site square)")"
	check_match "$LABEL: its member" 'Square.side=100[01]' \
		"$(fields "$(site square)")"
	check_eq "$LABEL: a vector is named by its user's line" \
		"heap 24000 1" "$(facts "$(site cells)")"
done

# sizes WHO: of the objects with that site or caller, if their names differ.
sizes() {
	jq -r --arg who "$1" '[.objects[] | select(.site == $who or .caller == $who)] |
		unique_by(.name) | map(.bytes) | sort | join(" ")' report.json
}

for level in -O0 -O2; do
	study neighbours.cc g++ $level || continue
	check_eq "$LABEL: two vectors, two blocks or two grids in one line are apart" \
		"8000 16000, 24000 32000, 40000 48000" \
		"$(sizes "$(site vectors)"), $(sizes "$(site blocks)"), $(sizes "$(site grids)")"
	check_eq "$LABEL: a call in an unrolled loop is one object" "heap 2400 3" \
		"$(facts "main ($(site loop))")"
	check_eq "$LABEL: variables with one name get two" 2 "$(jq \
		'[.objects[].name | select(test("twin"))] | unique | length' report.json)"
	check_match "$LABEL: a name that is cut keeps its line" \
		"\.\.\.:$(site grids | cut -d : -f 2):[0-9]+ " \
		"$("$MSCTL" report trace.mst --view objects)"
	name=$(jq -r '.objects[] | select(.bytes == 24000).name' report.json)
	check_eq "$LABEL: --object takes a name with a column" 3000 "$("$MSCTL" report \
		trace.mst --json --function fill --object "$name" | jq .seen.stores)"
done

for level in -O0 -O2; do
	study fields.f90 gfortran $level -fno-inline || continue
	check_eq "$LABEL: an allocatable array" "heap 24000 1" \
		"$(facts "$(site nodes)")"
	check_match "$LABEL: its components" \
		'^node.heat=2000( node.rank=100[01])?$' "$(fields "$(site nodes)")"
	check_eq "$LABEL: a module's array" node.heat=2000 "$(fields mesh::fixed)"
done

if study sharing.c gcc -O2 -pthread; then
	check_eq "neighbouring counters share falsely, one counter truly" \
		"packed false 5000,total true 5000" \
		"$(jq -r '[.sharing[] | select(.contested > 1000) |
			"\(.object) \(.kind) \(.contested)"] | sort | join(",")' report.json)"
	check_eq "each side has its code and its field" \
		"count_left counters.left 0-7,count_right counters.right 8-15" \
		"$(jq -r '[.sharing_sides[] | select(.object == "packed" and
			.kind == "store" and .seen > 1) |
			"\(.function) \(.field) \(.bytes)"] | sort | join(",")' report.json)"
	check_match "a filter that leaves one thread is named as the cause" \
		"pass the filters" "$("$MSCTL" report trace.mst --view sharing \
			--function count_left)"
fi
