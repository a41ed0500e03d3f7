#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runtimes that generate code, or that act on the PC which a signal shows.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

RUNTIMES=$WORKLOADS/runtimes
# A full trace of a runtime's start has 200 million accesses.
LIMIT[-1]=${BURST_TIMEOUT:-240}

names_stripped() {
	strip -o stripped trees && record --function main.grow -- ./stripped &&
		report_has '[.functions[].name] == ["main.grow"]'
}

if have go; then
	GOCACHE=$TMP/go-cache GOFLAGS='' go build -o trees "$RUNTIMES/trees.go" ||
		exit 1
	unharmed "Go" "$(saw 'main[.]|runtime[.]')" ./trees
	check "a stripped Go program has names" names_stripped
else
	skip "Go" "go is not installed"
fi

if have node; then
	unharmed "node" "$(unseen jit)" node "$RUNTIMES/sums.js"
else
	skip "node" "node is not installed"
fi

if have javac; then
	javac -d . "$RUNTIMES/Sums.java" || exit 1
	unharmed "Java" "$(unseen jit)" java -XX:-UsePerfData -Xmx64m Sums
else
	skip "Java" "javac is not installed"
fi
