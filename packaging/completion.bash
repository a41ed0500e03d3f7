# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for msctl and memsamp-cluster. The words come from their --help.

# _memsamp_listed HEADING COMMAND...: the first words of that part of its help.
_memsamp_listed() {
	"${@:2}" --help 2>/dev/null | sed -n "/^$1:/,/^\$/s/^  \([a-z][a-z-]*\).*/\1/p"
}

_memsamp_values() {
	case $2 in
	--view) _memsamp_listed Views "$1" report ;;
	--source) echo auto pt pebs power8 burst perf step ;;
	--mode) echo timed counted spatial full ;;
	--event) echo accesses loads stores latency l1-miss llc-miss page-faults ;;
	--pid) (cd /proc && echo [0-9]*) ;;
	--user | --login) compgen -u ;;
	esac
}

_memsamp() {
	local program=${1/#\~/$HOME} word=$2 before='' words helper=("${1/#\~/$HOME}") i
	COMPREPLY=()
	[[ $program = *cluster ]] || helper+=("${COMP_WORDS[1]}")
	for ((i = 2; i < COMP_CWORD; i++)); do
		[ "${COMP_WORDS[i]}" = -- ] || continue
		# What follows is the command to record.
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return 0
	done
	if ((COMP_CWORD == 1)); then
		words="$(_memsamp_listed '\(Commands\|Verbs\)' "$program") --help"
	elif [[ $word = -* ]]; then
		words=$("${helper[@]}" --help 2>/dev/null | grep '^  -' | grep -o -- '--[a-z][a-z-]*')
	else
		words=$(_memsamp_values "$program" "$3")
		[[ $word != *,* ]] || before=${word%,*},
	fi
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "${word##*,}" | sort -u)
}

complete -o default -F _memsamp msctl memsamp-cluster
