#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the manual names exists, its recipes compile, and its first page runs.
# shellcheck disable=SC2016 # backquotes are Markdown

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

MANUAL=$ROOT/Documentation
PAGES=("$ROOT/README.md" "$MANUAL"/*.md "$MANUAL"/reference/*.md)

# check_none NAME FUNCTION: FUNCTION prints what is wrong.
check_none() {
	check_eq "$1" "" "$("$2" 2>&1)"
}

# listed HEADING <HELP: the first word of each line under that heading.
listed() {
	sed -n "/^$1:/,/^$/s/^  \([^ ]*\).*/\1/p"
}

# code_blocks LANGUAGE <PAGE: writes each to a file block.N, and names it.
code_blocks() {
	awk -v language="$1" '
		$1 == "```" { file = "" }
		file { print >file }
		$1 == "```" language { print file = "block." ++count }'
}

# anchors PAGE: as GitHub makes them of headings.
anchors() {
	sed -n '/^```/,/^```/d; s/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

broken_links() {
	local page link file
	for page in "${PAGES[@]}"; do
		while read -r link; do
			file=${link%#*}
			file=${page%/*}/${file:-${page##*/}}
			if [ ! -e "$file" ] ||
				{ [[ $link = *#* ]] && ! anchors "$file" | grep -qx -- "${link#*#}"; }; then
				echo "${page##*/}: $link"
			fi
		done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page" | sort -u)
	done
}
check_none "links and their anchors resolve" broken_links

unlisted_pages() {
	local page
	for page in "${PAGES[@]:1}"; do
		grep -qF "(${page#"$ROOT"/})" "$ROOT/README.md" || echo "$page"
	done
}
check_none "the README links to every page" unlisted_pages

# A path in capitals stands for any, and a recipe's is yet to be written.
missing_files() {
	local path
	{
		grep -ohP '(?<!Write )`\K(user|kmod|include|scripts|selftests|examples)/[a-z0-9_./-]*(?=[` ])' \
			"${PAGES[@]}"
		(cd "$ROOT" && grep -rohP 'Documentation/[a-z0-9/-]+\.md' \
			Makefile debian include kmod packaging scripts selftests user)
	} | sort -u | while read -r path; do
		[ -e "$ROOT/$path" ] || echo "$path"
	done
}
check_none "the files that it names exist, and the pages that the code names" missing_files

for command in $("$MSCTL" --help | listed Commands); do
	"$MSCTL" "$command" --help >"$command.help"
done

# Off x86-64 there is no "instrument".
needs_burst

# Each "msctl COMMAND" counts up to the end of its command line, or its "--".
misplaced_options() {
	local command rest option
	grep -ohP '(^ *|[`(;|&/] ?|sudo |mpirun (-n \d+ )?|'"'"')msctl \K[a-z]+( (?!-- )[^ `;|&#]+)*' \
		"${PAGES[@]}" | sort -u | while read -r command rest; do
		[[ $rest = -* || $rest = *" -"* ]] || continue
		grep -oP '(^| )\K--?[a-z][a-z-]*' <<<"$rest" | while read -r option; do
			grep -qE -- "(^|[^a-z-])$option([^a-z-]|$)" "$command.help" ||
				[ "$option" = --help ] || echo "msctl $command $option"
		done
	done
}
check_none "each command has the options that it is shown with" misplaced_options

unknown_options() {
	local of_perf='--buildid-mmap --kcore --threads'
	local of_srun='--bcast --container --memsamp --multi-prog'
	"$ROOT/scripts/cluster/memsamp-cluster" --help >cluster.help
	"$ROOT/scripts/vm" --help >vm.help
	echo "--help $of_perf $of_srun" >others.help
	comm -23 <(grep -ohP '`\K--[a-z][a-z-]*' "${PAGES[@]}" | sort -u) \
		<(grep -ohP -- '--[a-z][a-z-]*' ./*.help | sort -u)
}
check_none "options in the text exist" unknown_options

listed Views <report.help | sort >views
check_eq "the views that it uses exist" "" "$(grep -ohP -- '--view \K[a-z,]+' "${PAGES[@]}" |
	tr , '\n' | sort -u | comm -23 - views | grep -vx unaligned)"
check_eq "its table of views has them all" "$(cat views)" \
	"$(grep -oP '^\| [^|]*\? \| \[\K[^]]*' "$MANUAL/reports.md" | grep -oP '\w+' | sort)"

sections=$("$ROOT/selftests/bench/run" help 2>&1 | sed -n 's/^Sections.*: //p')
check_eq "the figures come from sections that the benchmark has" "" \
	"$(grep -oP "BENCH_ONLY='?\K[a-z]+" "$MANUAL/figures.md" | grep -vxF "${sections// /$'\n'}")"

for block in $(code_blocks c <"$MANUAL/extending.md"); do
	check "the recipe in $block compiles" cc -fsyntax-only -std=gnu11 -D_GNU_SOURCE \
		-Wall -Wextra -Werror -I"$ROOT/include" -I"$ROOT/user" -x c "$block"
done

# install.sh and packages.sh run the commands that come before these.
ln -s "$ROOT/examples" .
PATH=${MSCTL%/*}:$PATH
for block in $(sed '1,/^## Record a program/d' "$MANUAL/getting-started.md" | code_blocks sh); do
	name="getting started: $(grep -m 1 ^msctl "$block")"
	if grep -q 'msctl start' "$block" && ! is_root &&
		[ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" != 0 ]; then
		skip "$name" "Yama forbids attaching"
		continue
	fi
	check "$name" bash -ec "trap 'kill \$(jobs -p) 2>/dev/null || true' EXIT; . ./$block >>output"
done
check_match "the report names the fault that the page shows" \
	'tour\.c:32 +sum_by_columns [^t]*strided +16,384.*1\. large-stride in sum_by_columns \(tour\.c:32\), on grid' \
	"$(cat output)"
