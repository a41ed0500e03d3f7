#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The admin script and the Slurm plugin, on four hosts.

# shellcheck source=cluster/lib.sh
. "$(dirname "$0")/cluster/lib.sh"

# What a shell would split, expand or run.
# shellcheck disable=SC2016
ODD='a b;$(>ran)*'

# The installed files, packed without the dependencies that this machine has anyway.
make_package() {
	MAKEFLAGS='' make -C "$ROOT" install BUILD="${BUILD#"$ROOT"/}" KDIR= PREFIX=/usr \
		DESTDIR="$TMP/stage" || return
	pack stage 1 "$ODD.deb"
}

# pack FOLDER VERSION FILE
pack() {
	mkdir "$1/DEBIAN"
	printf '%s\n' "Package: memsamp" "Version: $2" "Architecture: all" "Maintainer: memsamp" \
		"Description: test" >"$1/DEBIAN/control"
	echo /etc/memsamp.conf >"$1/DEBIAN/conffiles"
	dpkg-deb -Znone --build "$1" "$3" >/dev/null
}

# expect NAME STATUS OUTPUT ARGUMENT...: what the admin script gives.
expect() {
	local said
	said=$(admin "${@:4}" 2>&1)
	check_eq "$1" "$2 $3" "$? $said"
}

admin() {
	stage/usr/bin/memsamp-cluster -o "-F $TMP/ssh_config" "$@"
}

has_sampled() {
	on "$1" env -u MEMSAMP_RUNTIME_DIR msctl status --json |
		jq_true '.sessions[0].seen.windows > 0' >/dev/null
}

traces_on() {
	on "$1" find /var/spool/memsamp -name '*.mst' | wc -l
}

# Each file's host and whether it is whole and has samples.
describe() {
	local file
	for file; do
		"$MSCTL" report --json --view summary "$file" | jq -r '"\(.host):\(.complete and .seen.loads > 0)"'
	done | paste -sd ' '
}

# What MPI does differs between ranks, so others may stand out as well.
outliers() {
	"$MSCTL" report --json --view ranks "$@" | jq -r '(.ranks | map("\(.rank):\(.host)") | join(" ")) + "; " +
		(.rank_outliers[] | select(.function == "probe") | "\(.rank) differs in \(.function)")'
}

make_package >make.log 2>&1 && cc -O2 -o "$ODD" "$WORKLOADS/cluster/server.c" &&
	mpicc -O2 -g -o ranks "$WORKLOADS/cluster/ranks.c" 2>mpicc.log && start_cluster || exit 1

while read -r pattern arguments; do
	# shellcheck disable=SC2086 # the arguments are words
	check_refusal "$arguments" 2 "$pattern" admin $arguments
done <<-'END'
	no.verb launch -w n1
	give.nodes status
	needs.--job start -w n1
	node.set status -w n1;reboot
	node.set status -w -oProxyCommand=x
	job's.id status --job 1;2
	absolute.path status -w n1 --spool /a;b
	one.folder collect -w n1
END
check_refusal "deploy of what is no package" 1 "not a package" admin deploy -w n1 ranks

ALL='n[1-4]'
expect "check names nodes without msctl" 1 "n[1-2]: failed: cannot run 'msctl'; deploy it, or give its path with --msctl
memsamp-cluster: check failed on n[1-2]; run it again when they are mended" check -w 'n[1-2]'
expect "a dry deploy" 0 "$ALL: would install memsamp 1" deploy -n -w "$ALL" "$ODD.deb"
expect "deploy" 0 "$ALL: installed memsamp 1" deploy -w "$ALL" "$ODD.deb"
expect "deploy again" 0 "$ALL: already installed" deploy -w "$ALL" "$ODD.deb"
check_match "check folds equal nodes" '^n\[1-4\]: msctl [0-9.]+, sources:.* burst' \
	"$(admin check -w "$ALL")"

# Slurm

cp stage/usr/lib/memsamp/plugstack.conf .
cp -r stage/usr/lib/memsamp /usr/lib
start_slurm || exit 1
mkdir -m 777 job && cd job || exit 1
check_eq "an MPI job is recorded with its result unchanged" 4 \
	"$(as_job_user srun -N4 --mpi=pmix --memsamp=1/200 ../ranks 2 2>../srun.err)"
check_eq "each task leaves a trace, as the job's user, in the job's folder" \
	"$(printf "$JOB_USER memsamp.1.0.%d.mst\n" 0 1 2 3)" "$(stat -c '%U %n' -- *)"
check_eq "each whole, from its own host" "n1:true n2:true n3:true n4:true" "$(describe ./*.mst)"
"$MSCTL" merge -o ../job.mst ./*.mst
check_eq "the merged report names the rank that differs" "0:n1 1:n2 2:n3 3:n4; 2 differs in probe" \
	"$(outliers ../job.mst)"
# shellcheck disable=SC2016
as_job_user srun -N4 sh -c 'msctl merge --summary -o "sum.$SLURM_PROCID" "memsamp.1.0.$SLURM_PROCID.mst"'
check_eq "so do summaries that the nodes make" "$(outliers ../job.mst)" "$(outliers sum.*)"
rm ./*.mst sum.*
as_job_user mpirun -n 4 --oversubscribe --mca btl self,vader \
	"$TMP/stage/usr/bin/msctl" record -o run.%r.mst -- ../ranks 1 >../mpirun.out 2>../mpirun.err
check_eq "mpirun records each rank" "4 run.0.mst run.1.mst run.2.mst run.3.mst" "$(<../mpirun.out) $(echo *)"
check_eq "with its number" "0:head 1:head 2:head 3:head; 1 differs in probe" "$(outliers ./*.mst)"
rm ./*.mst

# shellcheck disable=SC2016
TASK=(sh -c 'cat; env | grep -c ^MEMSAMP; exit 7')
# run_task NAME OPTION: TASK gets its input and environment, runs once and gives its status.
run_task() {
	local said
	said=$(echo input | as_job_user srun -w n1 "${@:2}" "${TASK[@]}" 2>../srun.err)
	check_eq "$1" "7 input 0" "$? ${said//$'\n'/ }"
}
run_task "a task's input, environment and status pass through" --memsamp
run_task "a bad option does not fail the job" --memsamp=ratio=many
check "but is explained" grep "bad --ratio" ../srun.err
run_task "nor does a file that cannot be written" --memsamp=output=/nowhere/x.mst
on n1 mv /usr/bin/msctl /usr/bin/msctl.away
run_task "nor a missing msctl" --memsamp
on n1 mv /usr/bin/msctl.away /usr/bin/msctl
check_eq "only the first of these left a trace" memsamp.3.0.0.mst "$(echo *)"
echo "0 echo listed" >../programs
printf '#!/bin/sh\n: >../is-ready\nexec sleep 1000\n' >../ready && chmod +x ../ready
check_eq "--multi-prog runs unrecorded" listed "$(as_job_user srun --memsamp --multi-prog ../programs 2>../srun.err)"
rm ./*.mst
cp /bin/echo here
check_eq "a command is found in the working folder, as it is by srun" "found 1" \
	"$(as_job_user srun --memsamp=mode=timed here found 2>../srun.err) $(find . -name '*.mst' | wc -l)"
check_eq "--bcast to a folder runs unrecorded" sent \
	"$(as_job_user srun --memsamp --bcast=/var/tmp/ here sent 2>../srun.err)"
check "and says why" grep "not recording: --bcast" ../srun.err
rm -f here ./*.mst

batch=$(as_job_user sbatch --parsable -o ../sbatch.out --memsamp=1/100 --wrap 'srun ../ready')
wait_until test -e ../is-ready
scancel "$batch"
is_over() {
	[ -z "$(squeue -h)" ]
}
wait_until is_over
check_eq "sbatch records the srun inside, and after scancel its trace is whole" \
	"memsamp.$batch.0.0.mst true" "$(echo *) $("$MSCTL" report --json --view summary ./*.mst | jq .complete)"
cd "$TMP" || exit 1

# Attaching to a job

as_job_user srun -N4 "$TMP/$ODD" >/dev/null 2>&1 &
runs_everywhere() {
	local node
	for node in "${NODES[@]}"; do
		on "$node" sh -c 'cat /proc/[0-9]*/comm' 2>/dev/null | grep -qF "$ODD" || return
	done
}
wait_until runs_everywhere
job=$(squeue -h -t running -o %A)

expect "a dry start" 0 "$ALL: would start 1 session" start -n --job "$job"
expect "an unknown job does not mean every process" 1 \
	"memsamp-cluster: Slurm knows no job 999; 'squeue' lists them" start -n -w n1 --job 999
check_match "a dry start tries the options" "^n1: failed: bad --ratio" \
	"$(admin start -n -w n1 --command none -- --ratio many 2>&1)"
expect "by user and command" 0 "n1: would start 1 session" \
	start -n -w n1 --user $JOB_USER --command "$ODD"
expect "all criteria must fit" 1 "n1: failed: no process fits
memsamp-cluster: start failed on n1; run it again when they are mended" \
	start -n -w n1 --cgroup "/$ODD" --command "$ODD"
cgroup=$(on n1 sed -n 's/^0:://p' /proc/self/cgroup)
expect "by cgroup" 0 "n1: would start 1 session" start -n -w n1 --cgroup "$cgroup" --command "$ODD"

on n4 fallocate -l 180M /var/spool/filler
expect "a full node is named, and the rest go on" 1 "n[1-3]: started 1 session
n4: failed: the disk of /var/spool/memsamp is full, with under 64 MiB free
memsamp-cluster: start failed on n4; run it again when they are mended" \
	start --job "$job" -- --ratio 1/100
on n4 rm /var/spool/filler
expect "start again adds only what is missing" 0 "n[1-3]: started 0 sessions; 1 being recorded already
n4: started 1 session" start --job "$job" -- --ratio 1/100
expect "status" 0 "$ALL: 1 recording, 0 to collect" status --job "$job"
expect "collect leaves live traces alone" 0 "n1: 1 still recording, and left here
n1: nothing to collect" collect -w n1 --job "$job" "$ODD.traces"
check_match "remove refuses while sessions run" "sessions are recording" "$(admin remove -w n1 2>&1)"
for node in "${NODES[@]}"; do
	wait_until has_sampled "$node"
done

# A node goes down in mid-run, and another stops answering.

expect "a dry stop" 0 "$ALL: would stop 1 session" stop -n --job "$job"
# With the link cut first, srun does not hear of it and end the job everywhere.
ip link set n3 down
kill -KILL "${NODE_INIT[n3]}"
ip neighbour flush dev hub
check_match "stop names the dead node and goes on" \
	'^n\[1-2,4\]: stopped 1 session.n3: failed: ssh: connect to port 22: .*stop failed on n3;.* 1$' \
	"$(admin stop -w "$ALL" --name "$job" 2>&1; echo " $?")"
RUN=(-w 'n[1-2,4]' --name "$job")
expect "stop again" 0 "n[1-2,4]: stopped 0 sessions" stop "${RUN[@]}"
printf '#!/bin/sh\nexec sleep 100\n' >slow && chmod +x slow
check_match "a slow node is named" "^n2: failed: no answer within 2 s" \
	"$(admin check -w n2 --timeout 2 --msctl "$TMP/slow" 2>&1)"

expect "collect summaries" 0 "n[1-2,4]: collected a summary" collect --summaries "${RUN[@]}" sums
check_eq "the traces stay" "1 1 1" "$(traces_on n1) $(traces_on n2) $(traces_on n4)"

# This scp ends the admin script, as a user would who has lost patience.
mkdir impatient
cat >impatient/scp <<-'END'
	#!/bin/bash
	/usr/bin/scp "$@"
	kill $(ps -o ppid= $PPID)
END
chmod +x impatient/scp
PATH=$TMP/impatient:$PATH admin collect -w n1 --name "$job" interrupted 2>/dev/null
check_eq "an interrupted collect deletes nothing, and leaves nothing" "143 1 " \
	"$? $(traces_on n1) $(ls -A interrupted)"

# This scp spoils what comes from n2.
mkdir spoiler
cat >spoiler/scp <<-'END'
	#!/bin/bash
	/usr/bin/scp "$@" || exit
	[[ ${!#} != *.n2 ]] || truncate -s -1 "${!#}"/*.mst
END
chmod +x spoiler/scp
expect "a dry collect" 0 "n[1-2,4]: would collect 1 trace" collect -n "${RUN[@]}" "$ODD.traces"
said=$(PATH=$TMP/spoiler:$PATH admin collect "${RUN[@]}" "$ODD.traces" 2>&1)
check_match "a damaged copy is named" '^1 .*n2: failed: a copy differs' "$? $said"
check_eq "and only verified traces are deleted" "0 1 0" "$(traces_on n1) $(traces_on n2) $(traces_on n4)"
expect "collect again fetches the rest" 0 "n[1,4]: nothing to collect
n2: collected 1 trace" collect "${RUN[@]}" "$ODD.traces"
check_eq "the living nodes' data is whole" "n1:true n2:true n4:true" "$(describe "$ODD.traces"/*)"
check_eq "and the summaries gave the same report" \
	"$("$MSCTL" report --view summary,functions,ranks "$ODD.traces"/*)" \
	"$("$MSCTL" report --view summary,functions,ranks sums/*)"
check_match "on the three ranks" "rank 0 +n1.*rank 1 +n2.*rank 3 +n4" "$("$MSCTL" report sums/*)"

mkdir -p newer/etc && echo "# Newer" >newer/etc/memsamp.conf && pack newer 2 newer.deb
on n1 sh -c 'echo TARGET=all >/etc/memsamp.conf'
said=$(admin deploy -w n1 newer.deb 2>&1)
check_eq "an upgrade keeps the admin's settings" "n1: installed memsamp 2 TARGET=all" \
	"$said $(on n1 cat /etc/memsamp.conf)"

expect "a dry remove" 0 "n[1-2]: would remove memsamp" remove -n -w 'n[1-2]'
expect "remove" 0 "n[1-2]: removed memsamp" remove -w 'n[1-2]'
expect "remove again" 0 "n[1-2]: not installed" remove -w 'n[1-2]'
check_eq "no shell ran a name" "" "$(find . /run /root -maxdepth 1 -name ran; on n1 ls /ran /root/ran 2>/dev/null)"
