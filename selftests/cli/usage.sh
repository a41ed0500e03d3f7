#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Help, doctor, and one clear line for each mistake on a command line.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

check_match "--version" '^msctl [0-9]+\.[0-9]+' "$("$MSCTL" --version)"
for command in record start status stop report dump import export doctor; do
	check_match "--help lists $command" "  $command " "$("$MSCTL" --help)"
	check_match "$command --help has examples" \
		"Usage: msctl $command.*Examples?:.*msctl $command" \
		"$("$MSCTL" $command --help)"
	check_refusal "$command refuses an unknown option" 2 '--frobnicate' \
		"$MSCTL" $command --frobnicate
done
"$MSCTL" 2>/dev/null
check_eq "no command is wrong usage" 2 $?
"$MSCTL" doctor >/dev/full 2>&1
check_eq "output that cannot be written is a failure" 1 $?

while IFS='|' read -r status pattern words; do
	read -ra words <<<"$words"
	check_refusal "${words[*]}" "$status" "$pattern" "$MSCTL" "${words[@]}"
done <<-'END'
	2|unknown command 'recrod'|recrod
	2|give a command|record
	2|--ratio needs a value|record --ratio
	2|bad --ratio '1/0'.*such as|record --ratio 1/0 -- touch ran
	2|bad --ratio '150%'|record --ratio 150% -- touch ran
	2|bad --window|record --window 100000 -- touch ran
	2|bad --duration|record --duration soon -- touch ran
	2|bad --mode|record --mode fast -- touch ran
	2|bad --event|record --event jumps -- touch ran
	2|bad --source|record --source magic -- touch ran
	2|bad --seed|record --seed x -- touch ran
	2|full.*--ratio|record --mode full --ratio 1/2 -- touch ran
	2|--roi.*counted|record --mode timed --roi -- touch ran
	2|--callees.*counted|record --mode timed --function f --callees -- touch ran
	2|--callees needs a --function|record --callees -- touch ran
	2|--pid is for 'msctl start'|record --pid 5 -- touch ran
	125|source pt.*doctor|record --source pt -- touch ran
	2|bad --budget|record --budget 101 -- touch ran
	2|bad --event|record --event latency:soon -- touch ran
	125|no source can honour .*--budget|record --mode timed --budget 2 -- touch ran
	2|give a process with --pid|start
	2|bad --pid|start --pid me
	2|no command|start touch ran
	1|no cgroup /no/such/job|start --cgroup /no/such/job
	2|one of --pid|start --all --pid 5
	2|unexpected 'now'|status now
	2|bad session id|stop first
	2|one of|stop 5 --all
	1|no session is recording|stop
	1|no session 5|stop 5
	1|pid 5|stop --pid 5
	0|no session|stop --all
END
check_eq "none of those ran its command or made a file" "" "$(ls)"

"$MSCTL" doctor --json >doctor.json
check_eq "doctor lists the sources in order of preference" \
	"pt pebs power8 burst perf step" \
	"$(jq -r '[.sources[].name] | join(" ")' doctor.json)"
check "doctor gives each a verdict and a reason" jq_true \
	'all(.sources[]; (.usable | type) == "boolean" and .reason != "")' doctor.json
check_match "doctor's table" 'pebs +no +[a-z]' "$("$MSCTL" doctor)"
check_eq "status without sessions" '{"sessions":[]}' "$("$MSCTL" status --json | jq -c .)"
