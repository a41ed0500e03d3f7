# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
#
# Runs the named tests inside the guest. Each starts in an empty folder, with
# the module freshly loaded and every CPU that the boot had online.

export WORK="$PWD" MODULE="$PWD/memsamp.ko"
GROUP=/sys/fs/cgroup/selftest
LIMIT=300

uptime_s() {
	cut -d . -f 1 /proc/uptime
}

run_test() {
	mkdir -p $GROUP && echo 0 >$GROUP/cgroup.procs
	mkdir -m 1777 "/tmp/$1" && cd "/tmp/$1" || exit
	chmod +x "$WORK/tests/$1"
	exec timeout -s KILL $LIMIT "$WORK/tests/$1"
}

unload() {
	local tries=100
	while [ -d /sys/module/memsamp ] && ! rmmod memsamp 2>/dev/null; do
		[ $((tries -= 1)) -gt 0 ] || return
		usleep 100000
	done
}

online=$(grep -l 1 /sys/devices/system/cpu/cpu*/online 2>/dev/null)
for name; do
	echo "# selftests: $name"
	began=$(uptime_s)
	insmod "$MODULE" || echo "Bail out! the module loads"
	(run_test "$name")
	status=$?
	echo 1 >$GROUP/cgroup.kill
	for switch in $online; do
		echo 1 >"$switch"
	done
	unload || echo "Bail out! the module unloads afterwards"
	rm -rf "/tmp/$name" /run/memsamp
	echo "# ended with $status after $(($(uptime_s) - began))"
done 2>&1
