# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The full trace to a file, against Lackey's, on small inputs.

# The compiler needs two minutes under Lackey to start, so it must be named.
lackey_is_wanted() {
	have valgrind && { [ "$1" != cc ] || $PROGRAMS_NAMED; }
}

section_full() {
	local program accesses full lackey bytes speedup sizes=()

	table "full, against valgrind --tool=lackey --trace-mem=yes" \
		program "  accesses" full lackey faster target "" "bytes/access"
	for program in "${PROGRAMS[@]}"; do
		prepare "$program" "${SMALL[$program]}"
		measure_native
		measure_recording --mode full
		check_output "$program"
		full=$CPU
		accesses=$(report '.seen.loads + .seen.stores')
		bytes=$(calculate %.2f "$(stat -c %s trace.mst) / $accesses")
		sizes+=("$bytes")
		lackey=(- - 30x skipped)
		if lackey_is_wanted "$program"; then
			measure valgrind --tool=lackey --trace-mem=yes \
				--trace-children=yes --log-file=lackey.%p \
				"${COMMAND[@]}"
			rm lackey.*
			speedup=$(calculate %.1f "$CPU / $full")
			lackey=("$(calculate %.2f "$CPU")" "${speedup}x" 30x
				"$(verdict "$speedup >= 30")")
		fi
		row "$program" "$accesses" "$(calculate %.3f "$full")" \
			"${lackey[@]}" "$bytes"
	done
	bytes=$(median "${sizes[@]}")
	printf '\nMedian bytes an access: %s, target 2: %s\n' "$bytes" \
		"$(verdict "$bytes <= 2")"
}
