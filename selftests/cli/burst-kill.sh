#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The collector is killed KILLS times; the target and the trace must survive.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

KILLS=${KILLS:-1000}
seed=${KILL_SEED:-1}

WAYS=(launch attach)
OPTIONS=("" threads signals "threads signals")
CASES=$((${#WAYS[@]} * ${#MODES[@]} * ${#OPTIONS[@]}))
ROUNDS=$(((KILLS + CASES - 1) / CASES))

[ -e /proc/$$/task/$$/children ] || skip_all "/proc does not list children"

compile kill-collector tools/kill-collector.c -lm
workload survivor hazards/survivor.c

for options in "${OPTIONS[@]}"; do
	read -ra command <<<"./survivor $options"
	result=$("${command[@]}") || exit 1
	for way in "${WAYS[@]}"; do
		for mode in "${MODES[@]}"; do
			check "$ROUNDS kills: $way, $mode, ${options:-plain}" \
				./kill-collector "$MSCTL" "$way" "$mode" \
				$((seed++)) "$ROUNDS" "$result" "${command[@]}"
		done
	done
done
