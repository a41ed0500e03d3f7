# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A cluster of a head and the nodes n1 to n4, with real sshd, munge and Slurm.
# The script that sources this runs again inside namespaces of its own, where no
# other process or network can be reached, and all that it starts ends with it.
# Each node has its own processes, network, host name and system folders.

if [ -z "${CLUSTER_FILES-}" ]; then
	refuse() {
		printf 'ok 1 - cluster # SKIP %s\n1..1\n' "$1"
		exit 0
	}
	[ "$(uname -m)" = x86_64 ] || refuse "no source works on this machine"
	unshare -pfmnu true 2>/dev/null || refuse "making hosts of namespaces needs root"
	grep -q overlay /proc/filesystems || refuse "there is no overlayfs"
	CLUSTER_FILES=$("$(dirname "${BASH_SOURCE[0]}")/fetch") || exit 1
	export CLUSTER_FILES
	exec unshare -pf --kill-child --mount-proc -mnu bash "$0"
fi

# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
# shellcheck source=overlay.sh
. "$ROOT/selftests/cli/cluster/overlay.sh"

NODES=(n1 n2 n3 n4)
JOB_USER=nobody
# Debian's python3 must run clush. Without a SLURM_CONF, Slurm asks the network.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin SLURM_CONF=$TMP/slurm.conf
# Asking a daemon costs it time too, and a busy machine starts them slowly.
POLL_SECONDS=0.2 WAIT_SECONDS=120
# ClusterShell was only unpacked. Python compiles it once, into the private /usr.
unset PYTHONDONTWRITEBYTECODE
declare -A NODE_INIT=()

prepare_head() {
	local name user
	mount -t tmpfs -o mode=755 tmpfs /run && mkdir /run/{munge,sshd} &&
		overlay /usr "$CLUSTER_FILES/usr" && overlay /etc "$CLUSTER_FILES/etc" || return
	# A container may have mounted a file of its own here.
	umount /etc/hosts 2>/dev/null
	printf '127.0.0.1 localhost\n10.0.0.100 head\n' >/etc/hosts
	printf '10.0.0.%d n%d\n' 1 1 2 2 3 3 4 4 >>/etc/hosts
	sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
	sed -i 's/^root:[^:]*:/root:*:/' /etc/shadow
	# Installing would have made these.
	for name in slurmctld slurmd slurmstepd; do
		[ -e /usr/sbin/$name ] || ln -s $name-wlm /usr/sbin/$name
	done
	for user in sshd slurm; do
		id $user >/dev/null 2>&1 || useradd --system $user || return
	done
	hostname head && ip link set lo up && ip link add hub type bridge &&
		ip address add 10.0.0.100/24 dev hub && ip link set hub up
}

write_settings() {
	ssh-keygen -q -t ed25519 -N '' -f key && mungekey -c -k /run/munge/key || return
	echo "* $(<key.pub)" >known_hosts
	printf '%s\n' "HostKey $TMP/key" "AuthorizedKeysFile $TMP/key.pub" "StrictModes no" \
		"UsePAM no" "PidFile none" "Subsystem sftp internal-sftp" \
		"SetEnv SLURM_CONF=$SLURM_CONF HOME=/run" "KexAlgorithms curve25519-sha256" >sshd_config
	printf '%s\n' "IdentityFile $TMP/key" "UserKnownHostsFile $TMP/known_hosts" >ssh_config
	printf '%s\n' ClusterName=test SlurmctldHost=head SlurmUser=root \
		StateSaveLocation=/run/slurm-state SlurmdSpoolDir=/var/spool/slurmd \
		SlurmdPidFile=/var/spool/slurmd.pid SlurmctldPidFile=/run/slurmctld.pid \
		TmpFS=/var/tmp ProctrackType=proctrack/linuxproc SlurmdParameters=config_overrides \
		"NodeName=n[1-4] CPUs=2" "PartitionName=all Nodes=ALL Default=YES" >slurm.conf
}

# The first process of a node. The spool is small, so that a test can fill it.
boot_node() {
	local folder
	hostname "$1" && mount -t tmpfs -o mode=755 tmpfs /mnt && mkdir /mnt/{munge,sshd} &&
		mount --bind /run/munge /mnt/munge && mount -n --move /mnt /run || exit
	for folder in /usr /etc /var/lib /var/log; do
		overlay $folder || exit
	done
	for folder in /var/tmp /var/cache /var/lib/apt/lists /dev/shm; do
		mount -t tmpfs tmpfs $folder || exit
	done
	mount -t tmpfs -o size=200m,mode=755 tmpfs /var/spool || exit
	until ip link set eth0 up 2>/dev/null; do sleep 0.02; done
	ip link set lo up && ip address add "10.0.0.${1#n}/24" dev eth0 || exit
	/usr/sbin/sshd -D -e -f "$TMP/sshd_config" &
	while :; do
		sleep 1000 &
		wait
	done
}

# on NODE COMMAND...
on() {
	nsenter -t "${NODE_INIT[$1]}" -p -m -n -u --wd="$TMP" "${@:2}"
}

start_node() {
	# shellcheck disable=SC2016
	TMP=$TMP unshare -pf --kill-child --mount-proc -mnu bash -c 'boot_node "$0"' "$1" \
		>"$1.log" 2>&1 &
	wait_until pgrep -P $! >"$1.pid" || { cat "$1.log" && return 1; }
	NODE_INIT[$1]=$(<"$1.pid")
	ip link add "$1" master hub up type veth peer name eth0 netns "${NODE_INIT[$1]}"
}

is_listening() {
	[ -n "$(on "$1" ss -Hltn "sport = $2")" ]
}

start_cluster() {
	local node
	export -f boot_node overlay
	chmod 1777 "$TMP"
	prepare_head && write_settings || return
	munged -F --force --key-file=/run/munge/key --seed-file=/run/munge/seed \
		--pid-file=/run/munge/pid >munge.log 2>&1 &
	for node in "${NODES[@]}"; do
		start_node "$node" || return
	done
	for node in "${NODES[@]}"; do
		wait_until is_listening "$node" 22 || { cat "$node.log" && return 1; }
	done
}

are_idle() {
	[ "$(sinfo -h -o '%D %t')" = "${#NODES[@]} idle" ]
}

start_slurm() {
	local node
	mkdir /run/slurm-state
	slurmctld -D -c >slurmctld.log 2>&1 &
	for node in "${NODES[@]}"; do
		on "$node" slurmd -D >"$node.slurmd.log" 2>&1 &
	done
	wait_until are_idle || { tail ./*slurm*.log && return 1; }
}

# as_job_user COMMAND...: with a limit, since srun waits for nodes that are down.
as_job_user() {
	env -u MEMSAMP_RUNTIME_DIR HOME=/var/tmp timeout 300 \
		setpriv --reuid $JOB_USER --regid "$NOBODY" --clear-groups "$@"
}
