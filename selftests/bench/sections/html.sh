# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The HTML page of a full trace: under 10 MB, and open in 2 seconds.

section_html() {
	local program accesses megabytes seconds

	if ! have node || ! have "${CHROMIUM:-chromium}"; then
		printf '\nthe HTML page: skipped, as it needs Node.js and Chromium\n'
		return
	fi
	table "the HTML page, with the CPU time to write it and to open it" \
		program "  accesses" "write, s" MB "open, s" target
	for program in "${PROGRAMS[@]}"; do
		prepare "$program" $((10 * ${SMALL[$program]}))
		measure_recording --mode full
		accesses=$(report '.seen.loads + .seen.stores')
		rm -f page.html
		measure "$MSCTL" report --html page.html trace.mst
		megabytes=$(calculate %.1f "$(stat -c %s page.html) / 1e6")
		seconds=$(node "$BENCH/../cli/html/open-time.js" page.html) ||
			die "cannot open the page"
		row "$program" "$accesses" "$(calculate %.1f "$CPU")" "$megabytes" \
			"$seconds" "$(verdict "$megabytes < 10 && $seconds < 2")"
	done
}
