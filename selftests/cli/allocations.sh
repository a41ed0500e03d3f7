#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What a recording knows of objects and resident pages. In the workloads,
# use_NAME() touches only what make_NAME() allocates.
. "$(dirname "$0")/lib.sh"

SOURCES=$WORKLOADS/allocations
FAULTS=(--event page-faults --ratio 1)
FAMILY=(malloc calloc realloc memalign aligned_alloc posix_memalign inherited
	handed)
# shellcheck disable=SC2016 # It is for another shell.
SHOWS_STATE='echo $0; env; exec grep -E "^Sig(Blk|Ign)" /proc/self/status /nowhere'

gcc -O2 -g -pthread -o family "$SOURCES/family.c" &&
	gcc -O2 -o sparse "$SOURCES/sparse.c" &&
	g++ -O2 -g -pthread -o churn "$SOURCES/churn.cc" &&
	gcc -O2 -I"$ROOT/include" -o list-objects "$SOURCES/list-objects.c" \
		"$BUILD/libmemsamp.a" -lzstd || exit 1
allow_unprivileged

# record OPTION... -- COMMAND...: without privilege. Fills out, err and list.
record() {
	rm -f t.mst
	as_user "$MSCTL" record -o t.mst "$@" >out 2>err || {
		cat err
		return 1
	}
	list
}

# From a copy, since a reader may never catch up with a file that grows.
list() {
	cp t.mst copy.mst && ./list-objects copy.mst | sort | uniq -c >list
}

# only NAME OBJECT: use_NAME() was seen, and always in OBJECT, a regex.
only() {
	grep " touch use_$1 " list | tee touches &&
		! grep -Eqv " use_$1 $2\$" touches && test -s touches
}

# mostly NAME OBJECT: the same for nine accesses in ten.
mostly() {
	grep " touch use_$1 " list | awk -v object=" $2\$" '{ print; all += $1 }
		$0 ~ object { right += $1 } END { exit !(right > 0.9 * all) }'
}

# totals NAME CALLER: prints the count and the bytes.
totals() {
	awk -v site="make_$1" -v caller="$2" '$2 == "totals" && $3 == site &&
		$4 == caller { count += $1 * $5; bytes += $1 * $6 }
		END { print count, bytes }' list
}

names_family() {
	local name
	record "$@" || return
	for name in "${FAMILY[@]}"; do
		only "$name" "heap make_$name main" || return
	done
	only strdup "heap make_strdup main" && only mmap "mmap make_mmap main" &&
		only table "static table -" &&
		test "$(totals calloc main)" = "1 262144"
}

names_churn() {
	"$1" odd "heap make_odd turn" && "$1" even "heap make_even turn" &&
		"$1" vector "heap make_vector turn"
}

names_fortran() {
	gfortran -O1 -fno-inline -g -o grid "$SOURCES/grid.f90" &&
		record "$@" -- ./grid && only grid "heap grids::make_grid .*"
}

# falls_back REASON COMMAND...
falls_back() {
	record "${FAULTS[@]}" -- "${@:2}" && cat err &&
		grep -q "$1.*known only by their mappings" err &&
		only malloc "none - -" && only table "static table -"
}

same_as_native() {
	as_user "$@" >native && record "${FAULTS[@]}" -- "$@" && diff native out
}

# warns TEXT COMMAND...
warns() {
	same_as_native "${@:2}" && grep "$1" err
}

preloaded() {
	local way
	check "every allocator is named by its caller, across fork and threads" \
		names_family "${FAULTS[@]}" -- ./family
	check "and after exec and spawn" \
		names_family "${FAULTS[@]}" -- sh -c 'env A=1 ./family; true'
	gcc -O2 -g -pthread -Wl,-z,noseparate-code -o code-first "$SOURCES/family.c"
	check "and where the code is the first segment, as on POWER and Arm" \
		names_family "${FAULTS[@]}" -- ./code-first
	if have gfortran; then
		check "so is Fortran's allocate" names_fortran "${FAULTS[@]}"
	else
		skip "so is Fortran's allocate" "no gfortran"
	fi
	check "the environment is as it was given" same_as_native env
	LD_PRELOAD=libm.so.6 check "also with a preload of the user's" \
		same_as_native sh -c 'env; grep -c -m 1 libm.so /proc/$$/maps'
	check "no descriptor is left" same_as_native ls /proc/self/fd
	gcc -O2 -g -static -pthread -o static "$SOURCES/family.c"
	check "a static program falls back, and says so" \
		falls_back "statically" ./static
	check "also behind a shell" falls_back "statically" sh -c ./static
	gcc -O1 -g -fsanitize=address -pthread -o sanitized "$SOURCES/family.c"
	ASAN_OPTIONS=detect_leaks=0 check "so does a sanitized one" \
		falls_back "sanitizer" ./sanitized
	check "and one that a script puts under a limit" \
		falls_back "ulimit -v" bash -c 'ulimit -v 2000000; ./family'
	gcc -O2 -fno-pie -no-pie -o delicate "$SOURCES/delicate.c"
	gcc -O2 -DLOCKS -o locks "$SOURCES/delicate.c"
	check "the walk stays on a coroutine's stack" \
		same_as_native ./delicate coroutine
	check "a stub of malloc is not taken for an allocator" \
		test "$(grep -c warning err)" = 0
	check "a program can lock its memory" same_as_native ./locks
	gcc -O2 -D_GNU_SOURCE -pthread -o runner "$SOURCES/runner.c"
	for way in system popen fexecve execveat; do
		check "a program from $way() is followed" \
			names_family "${FAULTS[@]}" -- ./runner $way ./family
	done
	for way in system popen; do
		check "$way() gives the same signals, environment and status" \
			same_as_native ./runner $way "$SHOWS_STATE"
	done
	check "also for a command that looks like an option" \
		same_as_native ./runner system -x
	check "system() can be cancelled" same_as_native ./runner cancel 'exec sleep 60'
	check "and overlap one that is not followed" \
		same_as_native ./runner overlap 'exec grep ^SigIgn /proc/self/status'
	check "a shell from popen() among threads is owned up to" \
		warns "run by popen" ./runner threaded-popen env
	gcc -O2 -shared -fPIC -o allocator.so "$SOURCES/allocator.c"
	check "and so is another allocator" warns "replaced the C library's" \
		env LD_PRELOAD="$PWD/allocator.so" ./delicate coroutine
}

if record "${FAULTS[@]}" -- true >/dev/null; then
	preloaded
else
	skip "the preloaded library with source perf" "$(cat err)"
fi

if ! record --mode timed -- true >/dev/null; then
	skip "objects with source burst" "$(cat err)"
	exit
fi

without_objects() {
	record --no-objects --mode full -- ./family && only malloc "none - -" &&
		only table "static table -" && only stack "stack own -"
}
check "--no-objects leaves variables and stacks" without_objects

check "translated code names every allocator" names_family --mode full -- ./family

exact() {
	record "$@" && names_churn only && only stack "stack own -"
}
check "a full trace follows an address through one window, in three threads" \
	exact --mode full -- ./churn 300 3
check "so do counted windows" exact --ratio 1/10 -- ./churn 5000 3

# So few calls that all are remembered, however late a window comes.
timed() {
	record --mode timed --ratio 1/100 -- ./churn 2500 2 3000 &&
		names_churn mostly && mostly stack "stack own -" &&
		! "$MSCTL" report --json --top 1000 t.mst | grep memsamp-preload
}
check "timed windows tell apart two sites that share an address" timed

counts_all() {
	record --mode timed -- ./churn 20000 3 &&
		test "$(totals odd turn)" = "60000 60000000"
}
check "totals count every allocation" counts_all

# Far more than the arena holds is allocated after the kill.
collector_killed() {
	local front
	rm -f stop out
	"$MSCTL" record --source perf "${FAULTS[@]}" -o t.mst -- \
		sh -c './churn 0 1 && ./churn 500000 2' >out &
	front=$!
	wait_until grep -qs ready out &&
		kill -KILL "$("$MSCTL" status --json | jq '.sessions[0].id')" &&
		touch stop && wait $front && test "$(grep -c 'done' out)" = 2
}
check "the program outlives its collector" collector_killed

has_blocks() {
	list && names_churn "$1" >/dev/null
}

# attach COMMAND...: runs "COMMAND start --objects" on a churning program.
attach() {
	rm -f stop out t.mst
	unprivileged ./churn 0 2 >out &
	TARGET=$!
	wait_until grep -qs ready out &&
		"$@" "$MSCTL" start --objects --source burst --ratio 1/20 \
			--pid $TARGET -o t.mst >/dev/null 2>err
}

# The program aborts unless each new that throws is caught.
detach() {
	"$@" "$MSCTL" stop
	touch stop
	wait $TARGET && grep -q 'done' out
}

refused() {
	attach as_user && detach as_user && cat err &&
		grep -q "known only by their mappings.*need root" err
}
check "start --objects without privilege falls back, and says so" refused

probed() {
	wait_until has_blocks mostly
	cat err
	detach && list && names_churn mostly
}
attach
if grep -q "loading the probes failed" err; then
	detach 2>/dev/null
	skip "uprobes" "$(head -n 1 err)"
else
	check "uprobes name blocks under burst, while new throws" probed
fi

# Prints the bytes in the reservation, from the runs that were seen.
resident() {
	list && awk -v start="$1" -v end="$2" '$2 == "resident" &&
		$3 >= start && $4 <= end { bytes += $5 } END { print bytes }' list
}

is_resident() {
	local start end
	read -r start end <out &&
		test "$(resident "$start" "$end")" = $((100 * $(getconf PAGESIZE)))
}

sparse() {
	local front
	mkfifo input
	"$MSCTL" record -o t.mst --mode full -- ./sparse <input >out &
	front=$!
	exec 9>input
	wait_until is_resident
	exec 9>&-
	wait $front && is_resident
}
check "residency is exact in a huge reservation, and faults nothing in" sparse

describes_machine() {
	local size=/sys/devices/system/cpu/cpu0/cache/index0/size
	grep "machine page_bytes $(getconf PAGESIZE)$" list &&
		grep "machine attached 0$" list || return
	[ ! -e $size ] || grep "l1d_bytes $(numfmt --from=iec <$size)$" list
}
check "the trace describes the machine" describes_machine
