#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unmodified programs of every kind, launched and attached to, in every mode.

# shellcheck source=burst/lib.sh
. "$(dirname "$0")/burst/lib.sh"

for linking in -pie -no-pie -static -static-pie; do
	workload plain binaries/plain.c "$linking"
	unharmed "$linking" "$(saw '^churn$')" ./plain
done

workload stripped binaries/plain.c -s
unharmed "stripped" '.seen.loads > 0 and .seen.stores > 0' ./stripped

compile libone.so binaries/library.c -shared -fPIC -DFACTOR=1000003
compile libother.so binaries/library.c -shared -fPIC -DFACTOR=1000033
workload linked binaries/linked.c ./libone.so
unharmed "shared library" "$(saw library_work)" ./linked
workload reload hazards/reload.c -ldl
unharmed "dlopen of other code at the same address" "$(saw library_work)" \
	./reload

workload containers binaries/containers.cc
unharmed "C++" "$(saw census::MapCounter::count)" ./containers

if have gfortran; then
	workload relax binaries/relax.F90 -fopenmp
	OMP_WAIT_POLICY=passive WORKLOAD_MS=150 unharmed "Fortran with OpenMP" \
		".seen.threads > 1 and $(saw 'relax|workload_round')" ./relax
else
	skip "Fortran with OpenMP" "gfortran is not installed"
fi

workload children binaries/children.c
for means in fork vfork posix_spawn thread-exec; do
	WORKLOAD_MS=100 unharmed "children by $means" "$(saw churn)" \
		./children $means
done

compile no-main binaries/no-main.c
NATIVE_STATUS=0
: >native.out
for mode in timed counted; do
	check "a process whose main thread has ended: $mode" \
		attached $mode "$(saw outlive)" ./no-main
done
