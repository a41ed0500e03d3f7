#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: selftests/soak/programs.sh [NAME...]
#
# Records real programs in every mode, or in those of ONLY_MODES, as a user
# without root. Each must give the results of a native run, and a trace that
# shows its code. What is not installed is skipped.

# shellcheck source=../cli/burst/lib.sh
. "$(dirname "$0")/../cli/burst/lib.sh"

NAMES=(make numpy node java go rust redis postgres openmp mpi)
POSTGRES=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
LIMIT[-1]=${BURST_TIMEOUT:-900}
[ -z "${ONLY_MODES-}" ] || read -ra MODES <<<"$ONLY_MODES"
# Debian's own programs: no compiler cache, and no private Python.
export PATH=/usr/bin:/bin HOME=$TMP TMPDIR=$TMP
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1

# needs DEBIAN_PACKAGE COMMAND...
needs() {
	"${@:2}" >/dev/null 2>&1 && return
	skip "$NAME" "$1 is not installed"
	return 1
}

# Each NAME has a function NAME_job that prints its results. It runs in an empty
# folder, and starts what is to be recorded with "launch".
launch() {
	if [ "$MODE" = native ]; then
		as_user "${LIMIT[@]}" "$@"
	else
		as_user "${LIMIT[@]}" "$MSCTL" record --source burst --mode "$MODE" \
			-o "$TRACE" -- "$@"
	fi
}

# while_attached PID COMMAND...
while_attached() {
	local status
	[ "$MODE" = native ] || as_user "$MSCTL" start --source burst --pid "$1" \
		--mode "$MODE" -o "$TRACE" >&2 || return
	as_user "${LIMIT[@]}" "${@:2}"
	status=$?
	[ "$MODE" = native ] || as_user "$MSCTL" stop --pid "$1" || return
	return $status
}

run_job() {
	rm -rf job "$TRACE"
	mkdir -m 777 job
	(cd job && "${NAME}_job") >"$1.out" 2>"$1.err"
}

# recorded CONDITION
recorded() {
	run_job target || { cat target.err && return 1; }
	same_lines native.out target.out &&
		report_has ".complete and .accesses.value > 1e5 and
			    .data_size.low > 0 and ($1)"
}

# compare VERSION CONDITION
compare() {
	note "$NAME: $1"
	MODE=native
	if ! run_job native || ! test -s native.out; then
		fail "$NAME: native" "$(tail native.err)"
		return
	fi
	for MODE in "${MODES[@]}"; do
		rm -f report.json
		check "$NAME: $MODE" recorded "$2"
		grep '^msctl: warning' target.err | sed 's/^/# /'
		[ ! -s report.json ] || note "$(jq -r '"\(.accesses.value) accesses (\(
			.accesses.method)), unseen \(.unseen | keys), most in \(
			[.functions[:3][].name])"' report.json)"
	done
}

# in_module REGEX: a condition.
in_module() {
	echo "any(.functions[]; .module // \"\" | test(\"$1\"))"
}

make_job() {
	local objects=(user/util/{map,alloc}.c.o user/trace/bytes.c.o)
	launch make -s -j3 -C "$TMP/tree" BUILD="$PWD" CC=gcc CFLAGS=-O0 KDIR= \
		"${objects[@]/#/$PWD/obj/}" ${MAKE_GOAL:+"$PWD/$MAKE_GOAL"} >&2 &&
		find . -name '*.[oa]' | sort | xargs sha256sum
}

try_make() {
	mkdir tree
	cp -r "$ROOT"/{Makefile,include,packaging,selftests,user} tree
	chmod -R a+rX tree
	compare "$(gcc --version | head -n 1)" "$(in_module cc1)"
}

numpy_job() {
	launch python3 ../arrays.py
}

try_numpy() {
	needs python3-numpy python3 -c 'import numpy' || return
	install -m 644 "$WORKLOADS/runtimes/arrays.py" .
	compare "$(python3 -V), $(python3 -c 'import numpy; print(numpy.__version__)')" \
		"$(in_module python3)"
}

node_job() {
	launch node ../sums.js
}

try_node() {
	needs nodejs have node || return
	install -m 644 "$WORKLOADS/runtimes/sums.js" .
	compare "$(node --version)" "$(unseen jit)"
}

java_job() {
	launch java -Xmx64m -cp .. Sums
}

try_java() {
	needs default-jdk-headless have javac || return
	javac -d . "$WORKLOADS/runtimes/Sums.java"
	compare "$(java --version | head -n 1)" "$(unseen jit) and $(in_module libjvm)"
}

go_job() {
	launch gofmt -s "$(go env GOROOT)"/src/{net/http/server,runtime/proc}.go >formatted &&
		cksum formatted
}

try_go() {
	needs golang-go have gofmt || return
	compare "gofmt of $(go version)" "$(saw go/printer)"
}

rust_job() {
	launch rg -j4 -c '\w+_t\s+\w+\(' /usr/include/linux /usr/include/net* >counts &&
		sort counts
}

try_rust() {
	needs ripgrep have rg || return
	compare "$(rg --version | head -n 1)" "$(in_module '(^|/)rg$')"
}

redis_job() {
	local server status
	unprivileged redis-server --port 0 --unixsocket socket --save '' \
		--enable-debug-command yes >&2 &
	server=$!
	wait_until test -e socket &&
		while_attached $server sh -ec '
		redis-benchmark -s socket -n 5000 -c 8 -P 16 -q -t incr,lpush,lpop,hset >&2
		seq 5000 | sed "s/.*/ZADD z & m&/" | redis-cli -s socket --pipe >&2
		redis-cli -s socket bgsave
		until [ -e dump.rdb ]; do sleep 0.1; done' &&
		redis-check-rdb dump.rdb >&2 && redis-cli -s socket debug digest
	status=$?
	kill $server && wait $server && return $status
}

try_redis() {
	needs redis-server have redis-server || return
	compare "$(redis-server --version | cut -d ' ' -f 1-3)" "$(in_module redis)"
}

postgres_job() {
	local server status
	export PATH=$POSTGRES:$PATH PGHOST=$PWD PGDATABASE=postgres
	cp -a ../cluster data
	unprivileged postgres -D data -h '' -k "$PWD" -F >&2 &
	server=$!
	wait_until as_user pg_isready -q && as_user pgbench -iq >&2 &&
		while_attached $server sh -ec '
		pgbench -n -c 4 -t 100 --random-seed 1 >&2
		psql -Atc "set force_parallel_mode = on" -c checkpoint \
			-c "select sum(abalance::bigint * aid) from pgbench_accounts" \
			-c "select count(*), sum(delta) from pgbench_history"'
	status=$?
	kill -INT $server && wait $server && return $status
}

try_postgres() {
	needs postgresql test -x "$POSTGRES/pgbench" || return
	as_user "$POSTGRES/initdb" -A trust -N cluster >/dev/null
	compare "$("$POSTGRES/postgres" --version)" "$(in_module postgres)"
}

# Sums over threads come in any order, so the last digits are not compared.
openmp_job() {
	printf '%s\n' 6 methanol 'C -0.047 0.665 0' 'O -0.047 -0.758 0' \
		'H -1.092 0.975 0' 'H 0.438 1.080 0.889' 'H 0.438 1.080 -0.889' \
		'H 0.874 -1.057 0' >methanol.xyz
	launch xtb methanol.xyz --opt >log &&
		awk '/TOTAL ENERGY/ { printf "%.8f\n", $4 }' log
}

try_openmp() {
	needs xtb have xtb || return
	compare "$(xtb --version 2>&1 | grep -o 'xtb version [0-9.]*')" "$(in_module xtb)"
}

# Its parts check their own results. They run for a time, not for a count.
mpi_job() {
	sed -e 's/^1000 /100 /; s/^80 /20 /; /Ps$/s/^2/1/' \
		/usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
	launch mpirun -n 2 --oversubscribe --bind-to none --mca btl self,vader \
		--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 hpcc &&
		grep -x Success=1 hpccoutf.txt &&
		grep -E '^(HPL_[RAXB]norm|PTRANS_residual|MPIFFT_maxErr)' hpccoutf.txt
}

try_mpi() {
	needs hpcc have hpcc || return
	compare "hpcc, $(mpirun --version | head -n 1)" "$(in_module hpcc)"
}

allow_unprivileged
(($#)) || set -- "${NAMES[@]}"
for NAME; do
	if have "try_$NAME"; then
		"try_$NAME"
	else
		fail "$NAME" "choose among ${NAMES[*]}"
	fi
done
true
