#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Bars and colour on a terminal, and neither where they are not wanted.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"

have script || skip_all "needs script(1) for a terminal"
build_make_trace
printf '%b\n' 'site load 1 most' 'site load 2 \e[31mrest' 'window 1 1 1 1 counted 0 0' \
	'0 '{64,72,80} '1 4096' | ./make-trace >t.mst
unset NO_COLOR
export TERM=xterm

# on_terminal VARIABLE=VALUE...
on_terminal() {
	script -qec "stty cols 120; env $* \"\$MSCTL\" report t.mst --view lines,regions" \
		/dev/null </dev/null | tr -d '\r'
}

without_colour() {
	sed $'s/\e\\[[0-9;]*m//g'
}

coloured=$(on_terminal LC_ALL=C.UTF-8)
plain=$(on_terminal LC_ALL=C.UTF-8 NO_COLOR=1)
check_match "a terminal gets bars in colour" $'\e\\[36m(█){15}\e\\[0m' "$coloured"
check_match "and a heatmap" $'\e\\[30;48;5;220m@' "$coloured"
check_eq "a name cannot colour it" 0 "$(grep -c $'\e\\[31m' <<<"$coloured")"
check_eq "NO_COLOR takes the colour and nothing else" "$(without_colour <<<"$coloured")" "$plain"
check_eq "an empty NO_COLOR does not" "$coloured" "$(on_terminal LC_ALL=C.UTF-8 NO_COLOR=)"
check_eq "bars are as long as the shares, in ASCII where there is no UTF-8" $'15\n5' \
	"$(on_terminal NO_COLOR=1 | awk '/app.c/ && $NF ~ /^#+$/ { print length($NF) }')"
check_eq "a dumb terminal gets only ASCII" 0 \
	"$(on_terminal LC_ALL=C.UTF-8 TERM=dumb | grep -c '[^ -~]')"
check_eq "and so does a pipe" 0 \
	"$(LC_ALL=C.UTF-8 "$MSCTL" report t.mst --view lines,regions,reuse | grep -c '[^ -~]')"
