#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A report is the same with any number of threads. The other tests hold the
# figures themselves against the truth.

# shellcheck source=report/lib.sh
. "$(dirname "$0")/report/lib.sh"
build_make_trace

ALL=$("$MSCTL" report --help | sed -n '/^Views:/,/^$/s/^  \([a-z]*\) .*/\1/p' | paste -sd ,)

# agrees STATUS ARGUMENT...: output, messages and STATUS. Three threads measure
# reuse in one step, and more in two.
agrees() {
	local threads
	for threads in 1 3 13; do
		"$MSCTL" report --threads $threads "${@:2}" >said.$threads 2>&1
		[ $? = "$1" ] && [ -s said.$threads ] && cmp said.1 said.$threads || return
	done
}

# script WEIGHT GAPS: four threads in two processes take turns, with windows of
# one access to thousands. One in GAPS follows a gap, and a few end their thread.
# Sites are defined as the run goes on.
script() {
	awk -v weight="$1" -v gaps="$2" 'function random(limit) {
		state = (state * 48271 + 1) % 2147483647
		return state % limit
	}
	BEGIN {
		for (window = 0; window < 450; window++) {
			if (window % 50 == 0)
				print "site", sites % 3 ? "load" : "store", ++sites, "f" window
			thread = random(4)
			print "window", 1 + thread % 2, 1 + thread, window, weight, "counted",
				(random(gaps) > 0), random(200) == 0
			for (left = random(3) ? random(2500) : 1; left > 0; left--) {
				site = random(sites)
				print site, 8 * (site % 2 ? swept++ % 90000 : random(400 * (1 + site) ^ 2))
			}
		}
	}' | SHOWS_STORES=1 ./make-trace
}

script 1 60 >long.mst
script 50 2 >short.mst
check "long stretches" agrees 0 --json --view "$ALL" long.mst
check "short ones" agrees 0 --json --view "$ALL" short.mst
check "filters" agrees 0 --json --view reuse,mrc,time --loads --time 50ms: long.mst
check "a merge" agrees 0 --json long.mst short.mst
"$MSCTL" export --format lackey -o long.lackey long.mst 2>/dev/null
check "another tool's format" agrees 0 --json --view reuse,footprint,metrics long.lackey

middle=$(($(stat -c %s long.mst) / 2))
head -c $middle long.mst >cut.mst
check "a file that is cut" agrees 0 cut.mst
check_match "and says so" "cut short after" "$(cat said.13)"
{ cat cut.mst && tail -c +$((middle + 1)) long.mst | tr '\0-\177' '\1-\200'; } >damaged.mst
check "one that is damaged twice" agrees 1 damaged.mst
check_match "and says where" "damaged at byte [0-9]+" "$(cat said.13)"

for threads in 0 many 1025; do
	check_refusal "--threads $threads is refused" 2 "from 1 to 1024, not '$threads'" \
		"$MSCTL" report --threads $threads long.mst
done
check_match "the stages that run side by side are told" "parallel pieces [1-9][0-9]* ns" \
	"$(MEMSAMP_STATS=1 "$MSCTL" report --threads 13 long.mst 2>&1 >/dev/null)"

"$MSCTL" report --threads 1 long.mst >alone
check "threads do not use up an address space that one would do with" \
	cmp alone <(ulimit -v $((96 << 10)) && "$MSCTL" report long.mst)

objects_of obj "$ROOT"/user/util/{room,files,alloc}.c
"${CC:-gcc}" -I"$ROOT/user" -o group-limits "$ROOT/selftests/cli/report/group-limits.c" "${OBJECTS[@]}" || exit 1
while read -r file setting; do
	install -D -m 644 <(echo "$setting") "groups/$file"
done <<-END
	job/cpu.max 250000 100000
	job/memory.max max
	job/step/cpu.max max 100000
	job/step/memory.max 4096
	cpu,cpuacct/cpu.cfs_quota_us 100000
	cpu,cpuacct/cpu.cfs_period_us 50000
	cpu,cpuacct/job/cpu.cfs_quota_us -1
	cpu,cpuacct/job/cpu.cfs_period_us 100000
	memory/job/memory.limit_in_bytes 8192
END
check_eq "a control group has the limits of those above it" "4096 3" \
	"$(./group-limits <(echo 0::/job/step) groups)"
check_eq "in version 1 too" "8192 2" \
	"$(./group-limits <(printf '%s\n' 3:memory:/job 2:cpu,cpuacct:/job 0::/) groups)"
check_eq "and not those of another" "-1 -1" "$(./group-limits <(echo 0::/other) groups)"

needs_burst
"${CC:-gcc}" -O1 -g -pthread -o crowd "$WORKLOADS/objects/crowd.c" || exit 1
"$MSCTL" record --source burst --mode full -o full.mst -- ./crowd 2>/dev/null
"$MSCTL" record --source burst --mode spatial --ratio 20% -o spatial.mst -- ./crowd 2>/dev/null
check "a program with threads, objects and paths" agrees 0 --json --view "$ALL" full.mst
check "one object of it" agrees 0 --json --view paths,objects,mrc --object cells full.mst
check "its hashed stream" agrees 0 --json --view "$ALL" spatial.mst
