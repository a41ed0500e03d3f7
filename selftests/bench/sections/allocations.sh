# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # COMMAND is for lib.sh
#
# What naming heap blocks adds to a recording of a program that allocates and
# frees a million times a second.

ALLOCATIONS=1000000

# least NUMBER...
least() {
	printf '%s\n' "$@" | sort -g | head -n 1
}

# allocation_row NAME OPTION...: the best of five runs each way, in turn.
allocation_row() {
	local way cost all=() own=() extra
	local -A owns alls

	for _ in 1 2 3 4 5; do
		for way in --no-objects --objects; do
			measure_recording "$way" "${@:2}"
			check_output allocate
			owns[$way]+=" $(sed -n 's/^own //p' stderr)"
			alls[$way]+=" $CPU"
		done
	done
	for way in --no-objects --objects; do
		# shellcheck disable=SC2086 # lists of numbers
		own+=("$(least ${owns[$way]})") all+=("$(least ${alls[$way]})")
	done
	cost=$(calculate %.1f "100 * (${own[1]} - ${own[0]}) / ${own[0]}")
	extra=$(calculate %.1f "100 * (${all[1]} - ${all[0]}) / ${all[0]}")
	row "$1" "$(calculate %.2f "${own[0]}")" "$cost%" 5% \
		"$(verdict "$cost < 5")" "$extra%"
}

section_allocations() {
	local steps

	compile allocate "$BENCH/allocate.c"
	COMMAND=(./allocate "$ALLOCATIONS" 200)
	measure_native
	steps=$(calculate %d "200 / $NATIVE")
	COMMAND=(./allocate "$ALLOCATIONS" "$steps")
	measure_native
	table "--objects against --no-objects, at $(calculate %.2f "1 / $NATIVE") million allocations a second" \
		mode "CPU, s" "program" target "" "with collector"
	allocation_row counted
	allocation_row timed --mode timed
}
