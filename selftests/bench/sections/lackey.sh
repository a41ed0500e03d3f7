# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# How fast Lackey's text is read, against grep on the same file.

LACKEY_ROUNDS=5

# Sets TIMES[NAME] to the median of each command, with the commands taking turns.
time_lackey_readers() {
	local -A all=()
	local round name

	for ((round = 0; round < LACKEY_ROUNDS; round++)); do
		measure grep -c ' L' lackey.txt
		all[grep]+=" $CPU"
		measure "$MSCTL" import lackey.txt -o /dev/null
		all[import]+=" $CPU"
		measure "$MSCTL" report --view summary lackey.txt
		all[summary]+=" $CPU"
		measure "$MSCTL" report lackey.txt
		all[report]+=" $CPU"
	done
	for name in "${!all[@]}"; do
		# shellcheck disable=SC2086 # a list of numbers
		TIMES[$name]=$(median ${all[$name]})
	done
}

section_lackey() {
	local -A TIMES=()
	local name megabytes speed

	if ! have valgrind || ! have gzip; then
		echo "Skipping lackey, which needs valgrind and gzip."
		return
	fi
	seq 4000 >numbers
	measure valgrind --tool=lackey --trace-mem=yes --log-file=lackey.txt \
		gzip -c numbers
	[ "$(grep -c '^ [LM]' lackey.txt)" = \
		"$("$MSCTL" report --json lackey.txt | jq .seen.loads)" ] ||
		die "msctl and grep count different loads"
	megabytes=$(calculate %.0f "$(stat -c %s lackey.txt) / 1e6")
	time_lackey_readers

	table "$megabytes MB of Lackey's text, to be read at least half as fast as by grep -c ' L'" \
		command seconds MB/s "of grep's speed" ""
	for name in grep import summary report; do
		speed=$(calculate %.2f "${TIMES[grep]} / ${TIMES[$name]}")
		row $name "$(calculate %.3f "${TIMES[$name]}")" \
			"$(calculate %.0f "$megabytes / ${TIMES[$name]}")" "$speed" \
			"$([ $name = grep ] || verdict "$speed >= 0.5")"
	done
	rm lackey.txt
}
