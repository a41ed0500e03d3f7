# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# How well 2,000 windows at 1% tell what the full trace does.

METRICS_WINDOWS=2000
METRICS_WINDOW=512

# Sizes that give about 100 million accesses: that many windows at 1%.
prepare_for_windows() {
	local size=$((SMALL[$1] * 10)) wanted=$((100 * METRICS_WINDOWS * METRICS_WINDOW))
	local count _

	for _ in 1 2 3; do
		prepare "$1" "$size"
		measure_recording --mode counted --ratio 1/10000
		count=$(report .accesses.value)
		holds "abs($count / $wanted - 1) > 0.03" || break
		size=$(calculate %.0f "$size * $wanted / $count + 0.5")
	done
}

# metrics_of OUTPUT OPTION...: both runs get the same addresses, where that can be.
metrics_of() {
	local fixed=()

	! setarch -R true 2>/dev/null || fixed=(setarch -R)
	rm -f trace.mst
	measure "${fixed[@]}" "$MSCTL" record --source burst -o trace.mst "${@:2}" \
		-- "${COMMAND[@]}"
	"$MSCTL" report --json --view metrics,time,footprint --top 200 trace.mst >"$1"
}

section_metrics() {
	local program windows share class growth hot_growth short long

	table "1% samples against the full trace: the worst error of any hot function or object" \
		program windows "share (3)" "class (3)" "run's growth (5%)" \
		"parts' growth (5%)" "footprint: in windows" "all (15%)" ""
	for program in "${PROGRAMS[@]}"; do
		prepare_for_windows "$program"
		metrics_of full.json --mode full
		metrics_of sampled.json --mode counted --ratio 1/100 \
			--window $METRICS_WINDOW --seed 1
		read -r windows share class growth hot_growth short long < <(
			jq -rs -f "$BENCH/metrics.jq" full.json sampled.json)
		row "$program" "$windows" "$share" "$class" "$growth%" \
			"$hot_growth%" "$short%" "$long%" \
			"$(verdict "$share <= 3 && $class <= 3 && $growth <= 5 &&
				$hot_growth <= 5 && $short <= 15 && $long <= 15")"
	done
}
