# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# A fast phase's share of the accesses, beside a phase 20 times slower.

SPEED_GAP=20

fast_share() {
	report '[.functions[] | select(.name | startswith("fast_")).share] |
		100 * (add // 0)'
}

# Sets DELAY so that the phases of KIND are SPEED_GAP apart on this machine, and
# GAP and ROUND_TIME to what was then measured.
tune_phases() {
	local rounds=8 _
	DELAY=8
	measure ./phases "$1" $DELAY $rounds
	for _ in 1 2 3; do
		DELAY=$(calculate %.0f "0.51 + $DELAY * $SPEED_GAP / $(cat stdout)")
		measure ./phases "$1" "$DELAY" $rounds
	done
	GAP=$(cat stdout)
	ROUND_TIME=$(calculate %g "$CPU / $rounds")
}

# share_row KIND TRUTH MODE TARGET [WINDOW]
share_row() {
	local share error
	measure_recording --mode "$3" --ratio 1/1000 ${5:+--window "$5"}
	share=$(fast_share)
	error=$(calculate %+.1f "$share - $2")
	row "$1" "${GAP}x" "$3" "$(report .seen.windows)" \
		"$(calculate %.1f%% "$2")" \
		"$(calculate %.1f%% "$share")" "$error" "$4" \
		"$(verdict "abs($error) <= $4")"
}

section_shares() {
	local case kind truth

	table "the fast phase's share of accesses; errors in points" \
		phase "faster by" mode windows "in full" sampled error target ""
	for case in loop:5 calls:15; do
		kind=${case%:*}
		tune_phases "$kind"
		COMMAND=(./phases "$kind" "$DELAY" 8)
		measure_recording --mode full
		truth=$(fast_share)
		COMMAND[3]=$(calculate %.0f "1 + $RUN_SECONDS / $ROUND_TIME")
		share_row "$kind" "$truth" counted 2
		share_row "$kind" "$truth" timed "${case#*:}"
		# More windows leave less noise, and show the bias.
		share_row "$kind" "$truth" timed "${case#*:}" 500
	done
}
