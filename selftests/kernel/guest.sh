#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The guest checks its kernel as closely as the other tests assume.
#
# boot: x86-6.1 x86-6.12 ppc64le

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"

check_eq "slab objects have red zones and poison" "1 1" \
	"$(cat /sys/kernel/slab/kmalloc-64/red_zone /sys/kernel/slab/kmalloc-64/poison | xargs)"
check_match "free pages are poisoned" "page_poison=1" "$(cat /proc/cmdline)"
if [ -e /sys/kernel/debug/sched/preempt ]; then
	check_match "the kernel is fully preemptible" '[(]full[)]' \
		"$(cat /sys/kernel/debug/sched/preempt)"
else
	skip "the kernel is fully preemptible" "it is built without that choice"
fi
check_eq "there is a user without privileges" "1000 0000000000000000" \
	"$(as_user grep -E '^(Uid|CapEff):' /proc/self/status | cut -f 2 | xargs)"
check_match "msctl runs" '^msctl [0-9]' "$(msctl --version)"
