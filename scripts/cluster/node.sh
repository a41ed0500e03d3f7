# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What memsamp-cluster runs on each node, after assignments that hold the
# request. Answers name no node and no pid unless they must, so that they fold.
#
# A recording's folder holds PID.BIRTH.mst for each target, a .session file
# beside it with the session's id, and the outbox that collect copies. A
# collector locks its trace, which tells whether it still runs.

set -u -o pipefail
shopt -s nullglob
export LC_ALL=C PATH=$PATH:/usr/local/bin:/usr/sbin:/sbin
umask 077

# shellcheck disable=SC2153
HOME_DIR=$SPOOL/$NAME
OUTBOX=$HOME_DIR/outbox
PACKAGES=(memsamp memsamp-dkms libmemsamp-dev libmemsamp0)
# Sampling must not take the last of a disk that jobs use.
RESERVE_MIB=64
TARGETS_MAX=512

fail() {
	echo "failed: $1"
	exit 1
}

# count NUMBER NOUN
count() {
	echo "$1 $2$([ "$1" = 1 ] || echo s)"
}

need_msctl() {
	"$MSCTL" --version >/dev/null 2>&1 ||
		fail "cannot run ${MSCTL@Q}; deploy it, or give its path with --msctl"
}

need_root() {
	[ "$(id -u)" = 0 ] || fail "only root can change packages; add -l root"
}

# Another user could swap what we write, fetch and delete there.
need_own_spool() {
	local folder
	for folder in "$SPOOL" "$HOME_DIR"; do
		[[ ! -L $folder && (! -e $folder || -O $folder) &&
			-z $(find "$folder" -maxdepth 0 -perm /022 2>/dev/null) ]] ||
			fail "$folder is a link, or others can write to it; choose another with --spool"
	done
}

need_room() {
	local folder=$HOME_DIR
	until [ -e "$folder" ]; do
		folder=$(dirname "$folder")
	done
	[ -w "$folder" ] || fail "cannot write in $folder; choose another with --spool"
	(($(df --output=avail -m "$folder" | tail -n 1) >= RESERVE_MIB)) ||
		fail "the disk of $SPOOL is full, with under $RESERVE_MIB MiB free"
}

is_recording() {
	[ -e "$1" ] && ! flock -ns "$1" true
}

sort_traces() {
	local file
	need_own_spool
	LIVE=() FINISHED=()
	for file in "$HOME_DIR"/*.mst "$OUTBOX"/[0-9]*.mst; do
		if is_recording "$file"; then
			LIVE+=("$file")
		else
			FINISHED+=("$file")
		fi
	done
}

# Prints such as "installed 1.0" or "half-configured 1.0".
package_state() {
	# shellcheck disable=SC2016 # dpkg fills these in.
	dpkg-query --show --showformat '${db:Status-Status} ${Version}' "$1" 2>/dev/null
}

# Nobody can answer dpkg's question about changed settings, so they stay.
apt_get() {
	local said
	said=$(DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=60 \
		-o DPkg::Options::=--force-confold "$@" 2>&1) ||
		fail "apt-get: $(tail -n 4 <<<"$said")"
}

await_parcel() {
	local entry package version missing=()
	for entry in "${SUMS[@]}"; do
		read -r _ package version <<<"$entry"
		[ "$(package_state "$package")" = "installed $version" ] || missing+=("$package $version")
	done
	((${#missing[@]})) || { echo "already installed" && return; }
	need_root
	[ -z "$DRY" ] || { printf 'would install %s\n' "${missing[@]}" && return; }
	mkdir "$PARCEL" || fail "cannot make a folder in /var/tmp"
	echo @ready
}

install_parcel() {
	local i
	trap 'rm -rf "$PARCEL"' EXIT
	for i in "${!SUMS[@]}"; do
		[ "$(sha256sum 2>/dev/null <"$PARCEL/$i.deb")" = "${SUMS[i]%% *}  -" ] ||
			fail "a package did not arrive whole; is /var/tmp full?"
	done
	apt_get install --no-remove --allow-downgrades "$PARCEL"/*.deb
	printf 'installed %s\n' "${SUMS[@]#* }"
}

check() {
	local usable
	need_msctl
	usable=$("$MSCTL" doctor --json | awk -F '"' '$2 == "name" { name = $4 }
		$2 == "usable" && /true/ { printf " %s", name }')
	echo "$("$MSCTL" --version), sources:${usable:- none}"
	[ -n "$usable" ] || fail "no source works here; 'msctl doctor' says why"
	need_own_spool
	need_room
}

# read_stat PID: sets PARENT and BIRTH. Fails for kernel threads and zombies.
read_stat() {
	local line fields
	{ read -r -d '' line <"/proc/$1/stat"; } 2>/dev/null
	read -ra fields < <(printf '%s\n' "${line##*) }")
	PARENT=${fields[1]-0} BIRTH=${fields[19]-}
	[[ -n $BIRTH && ${fields[0]} != Z && ${fields[20]} != 0 ]]
}

is_in_cgroup() {
	local path wanted=${CGROUP#/sys/fs/cgroup}
	wanted=/${wanted#/}
	path=$(sed -n 's/^0:://p' "/proc/$1/cgroup")
	[[ $path/ = "${wanted%/}"/* ]]
}

is_target() {
	local name='' key uid
	{ read -r name <"/proc/$1/comm"; } 2>/dev/null
	case $name in
	'' | msctl | ms-witness | slurmstepd) return 1 ;;
	esac
	# The kernel keeps 15 characters of a name.
	[[ -z $COMMAND || $name = "${COMMAND:0:15}" ]] || return 1
	[ -z "$CGROUP" ] || is_in_cgroup "$1" || return 1
	while read -r key uid _ && [ "$key" != Uid: ]; do :; done <"/proc/$1/status"
	[[ -z $OWNER || $uid = "$OWNER_ID" ]]
} 2>/dev/null

# Sets TARGETS, the oldest first, and PARENT_OF. This login is never among them.
find_targets() {
	local pid pids=(/proc/[0-9]*) found=() ours=" "
	[[ -z $OWNER ]] || OWNER_ID=$(id -u -- "$OWNER" 2>/dev/null) ||
		fail "there is no user ${OWNER@Q}"
	if [ -n "$JOB_ID" ]; then
		command -v scontrol >/dev/null || fail "--job needs Slurm's scontrol"
		mapfile -t pids < <(scontrol listpids "$JOB_ID" 2>/dev/null | awk '$1 + 0 > 0 { print $1 }')
	fi
	for ((pid = BASHPID; pid > 1; pid = PARENT)); do
		ours+="$pid "
		read_stat $pid || break
	done
	for pid in "${pids[@]#/proc/}"; do
		read_stat "$pid" || continue
		PARENT_OF[pid]=$PARENT
		[[ $pid != 1 && $ours != *" $pid "* ]] && is_target "$pid" && found+=("$BIRTH $pid")
	done
	mapfile -t TARGETS < <(printf '%s\n' "${found[@]}" | sort -n -k 1 -k 2 | awk 'NF { print $2 "." $1 }')
}

# A session follows its target's children. burst takes only later ones, and traces them.
is_covered() {
	local pid=$1 file tracer
	tracer=$(awk '$1 == "TracerPid:" { print $2 }' "/proc/$pid/status" 2>/dev/null)
	[[ ${tracer:-0} != 0 && $(cat "/proc/$tracer/comm" 2>/dev/null) = msctl ]] && return
	for (( ; pid > 1; pid = ${PARENT_OF[pid]-0})); do
		for file in "$HOME_DIR/$pid".*.mst; do
			is_recording "$file" || continue
			[[ $pid = "$1" || $(source_of "$file") != burst ]] && return
		done
	done
	return 1
}

source_of() {
	"$MSCTL" status --json 2>/dev/null | awk -F '[ ",:]+' -v id="$(<"${1%.mst}.session")" \
		'$2 == "id" { found = $3 == id } found && $2 == "source" { print $3 }'
}

# attach PID.BIRTH: a trace from an earlier start keeps its name.
attach() {
	local stem=$HOME_DIR/$1 number=1 said
	while [[ -e $stem.mst || -e $OUTBOX/${stem##*/}.mst ]]; do
		stem=$HOME_DIR/$1.$((++number))
	done
	said=$("$MSCTL" start "${ARGUMENTS[@]}" --pid "${1%.*}" -o "$stem.mst" \
		2>&1 >"$stem.session") && return
	rm -f "$stem.session"
	# One that has exited meanwhile is no failure.
	read_stat "${1%.*}" || return 2
	echo "failed: ${said#msctl: }"
	return 1
}

start() {
	local target said started=0 covered=0 failures=0
	need_msctl
	said=$("$MSCTL" start "${ARGUMENTS[@]}" --help 2>&1 >/dev/null) || fail "${said#msctl: }"
	need_own_spool
	need_room
	find_targets
	((${#TARGETS[@]})) || fail "no process fits"
	((${#TARGETS[@]} <= TARGETS_MAX)) ||
		fail "over $TARGETS_MAX processes fit; narrow them down with --command"
	[ -n "$DRY" ] || mkdir -p "$OUTBOX" || fail "cannot make $OUTBOX"
	for target in "${TARGETS[@]}"; do
		if is_covered "${target%.*}"; then
			covered=$((covered + 1))
			continue
		fi
		[ -n "$DRY" ] || attach "$target"
		case $? in
		0) started=$((started + 1)) ;;
		1) failures=$((failures + 1)) ;;
		esac
	done
	echo "$([ -n "$DRY" ] && echo would start || echo started) $(count $started session)$(
		((covered == 0)) || echo "; $covered being recorded already"
	)"
	((failures == 0))
}

status() {
	sort_traces
	echo "${#LIVE[@]} recording, ${#FINISHED[@]} to collect"
	((${#LIVE[@]} == 0)) || need_room
}

# Also hears from sessions that have ended by themselves, as on a full disk.
stop() {
	local file id said failures=0
	sort_traces
	[ -z "$DRY" ] || { echo "would stop $(count ${#LIVE[@]} session)" && return; }
	for file in "$HOME_DIR"/*.session; do
		id=$(<"$file")
		# Once a session has ended, its id may be another's.
		if is_recording "${file%.session}.mst" || [ ! -e "/proc/$id" ]; then
			said=$("$MSCTL" stop "$id" 2>&1) || [[ $said = *"no session"* ]] || {
				echo "failed: ${said#msctl: }"
				failures=$((failures + 1))
			}
		fi
		is_recording "${file%.session}.mst" || rm -f "$file"
	done
	echo "stopped $(count ${#LIVE[@]} session)"
	((failures == 0))
}

# The outbox must then hold nothing else, or the traces would travel too.
summarize() {
	local file said
	need_msctl
	for file in "$OUTBOX"/[0-9]*.mst; do
		mv -n "$file" "$HOME_DIR"
	done
	sort_traces
	said=$("$MSCTL" merge --summary -o "$OUTBOX/summary.mst" "${FINISHED[@]}" 2>&1) ||
		fail "${said#msctl: }"
}

fill_outbox() {
	local file sum
	sort_traces
	((${#LIVE[@]} == 0)) || echo "${#LIVE[@]} still recording, and left here"
	((${#FINISHED[@]})) || { echo "nothing to collect" && return; }
	[ -z "$DRY" ] ||
		{ echo "would collect ${SUMMARIES:+a summary of }$(count ${#FINISHED[@]} trace)" && return; }
	mkdir -p "$OUTBOX" || fail "cannot make $OUTBOX"
	rm -f "$OUTBOX"/summary.mst*
	if [ -n "$SUMMARIES" ]; then
		summarize
	else
		for file in "${FINISHED[@]}"; do
			[[ $file = "$OUTBOX"/* ]] || mv -n "$file" "$OUTBOX"
		done
	fi
	for file in "$OUTBOX"/*.mst; do
		sum=$(sha256sum <"$file") || fail "cannot read $file"
		echo "@${sum%% *} ${file##*/}"
	done
}

# Deletes only what has the checksum of a verified copy.
empty_outbox() {
	local file sum deleted=0
	need_own_spool
	for file in "$OUTBOX"/*.mst; do
		sum=$(sha256sum <"$file") || continue
		[[ " ${SUMS[*]} " = *" ${sum%% *} "* ]] && rm "$file" && deleted=$((deleted + 1))
	done
	if [ -z "$SUMMARIES" ]; then
		echo "collected $(count $deleted trace)"
	elif ((deleted)); then
		echo "collected a summary"
	fi
}

remove() {
	local package present=() kept=("$SPOOL"/*/*.mst "$SPOOL"/*/outbox/*.mst)
	for package in "${PACKAGES[@]}"; do
		[[ $(package_state "$package") =~ ^($|not-installed|config-files) ]] || present+=("$package")
	done
	((${#kept[@]} == 0)) || echo "kept in $SPOOL: $(count ${#kept[@]} trace)"
	((${#present[@]})) || { echo "not installed" && return; }
	need_root
	[[ $("$MSCTL" status --json 2>/dev/null) != *'"id"'* ]] ||
		fail "sessions are recording; stop them first"
	[ -z "$DRY" ] || { echo "would remove ${present[*]}" && return; }
	[ ! -e /sys/module/memsamp ] || rmmod memsamp || fail "cannot unload the module"
	apt_get remove "${present[@]}"
	echo "removed ${present[*]}"
}

PARENT_OF=()
# The script itself is on stdin, which no command may read.
if ("$STEP") </dev/null 2>&1; then echo @done; else echo @failed; fi
