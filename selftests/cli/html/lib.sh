# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of HTML pages.

# shellcheck source=../report/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../report/lib.sh"

# page_data PAGE: the JSON that it holds.
page_data() {
	sed -n '/^<script type="application\/json"/{n;p}' "$1"
}

# check_in_browser SCRIPT ARGUMENT...: each line that SCRIPT prints is a test's
# name, what it expects and what it got, with tabs between them.
check_in_browser() {
	local name expected actual
	if ! have node || ! have "${CHROMIUM:-chromium}"; then
		skip "pages in a browser" "needs Node.js and Chromium"
		return
	fi
	node "$@" >browser.out 2>browser.err || fail "the browser ran" "$(cat browser.err)"
	while IFS=$'\t' read -r name expected actual; do
		check_eq "$name" "$expected" "$actual"
	done <browser.out
}
