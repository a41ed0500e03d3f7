# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # variables are shared with the other parts of "run"
#
# Measuring, arithmetic and tables for the benchmark's sections.

die() {
	echo "bench: $*" >&2
	exit 1
}

have() {
	command -v "$1" >/dev/null
}

# calculate FORMAT EXPRESSION
calculate() {
	awk "function abs(x) { return x < 0 ? -x : x }
		BEGIN { printf \"$1\", ($2) }"
}

holds() {
	[ "$(calculate %d "$1")" = 1 ]
}

# verdict CONDITION
verdict() {
	if holds "$1"; then echo met; else echo MISSED; fi
}

# compile OUTPUT SOURCE [FLAG...]
compile() {
	"${CC:-gcc}" -O2 -g -Wall -Wextra -D_GNU_SOURCE -o "$@" -lm ||
		die "cannot build $1"
}

# measure COMMAND...: sets CPU and RESIDENT_KB, and fills "stdout" and "stderr".
measure() {
	./measure usage "$@" >stdout 2>stderr </dev/null ||
		die "$* failed: $(tail -n 3 stderr)"
	read -r CPU RESIDENT_KB <usage
}

# fastest COMMAND...: the same, with the least CPU time of three runs.
fastest() {
	local times=()
	while ((${#times[@]} < 3)); do
		measure "$@"
		times+=("$CPU")
	done
	CPU=$(printf '%s\n' "${times[@]}" | sort -g | sed -n 1p)
}

# Runs COMMAND natively and sets NATIVE to its CPU time.
measure_native() {
	measure "${COMMAND[@]}"
	NATIVE=$CPU
	mv stdout native.out
}

# measure_recording OPTION...: records COMMAND into trace.mst.
measure_recording() {
	rm -f trace.mst
	MEMSAMP_STATS=1 measure "$MSCTL" record --source burst -o trace.mst \
		"$@" -- "${COMMAND[@]}"
}

check_output() {
	cmp -s native.out stdout || die "recording changed the output of $1"
}

# statistic NAME: from the last recording's line of statistics.
statistic() {
	sed -n "s/^msctl:.* stats:.* $1=\([0-9]*\).*/\1/p" stderr | grep . ||
		die "msctl printed no $1"
}

# report FILTER: a jq filter on the last recording.
report() {
	"$MSCTL" report --json trace.mst | jq -e "$1" ||
		die "the report has no $1"
}

# table TITLE HEADING...: starts a table whose columns suit the headings.
table() {
	local heading
	printf '\n%s\n\n' "$1"
	ROW_FORMAT=%-8s
	for heading in "${@:3}"; do
		ROW_FORMAT+="  %$((${#heading} < 7 ? 7 : ${#heading}))s"
	done
	row "${@:2}"
}

row() {
	# shellcheck disable=SC2059
	printf "$ROW_FORMAT\n" "$@"
}

# median NUMBER...
median() {
	printf '%s\n' "$@" | sort -g | awk '{ value[NR] = $1 } END {
		print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}
