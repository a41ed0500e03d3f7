#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each rule of the POWER8 model is broken, and the model objects.
#
# boot: ppc64le --model

results=$(cat /sys/kernel/debug/memsamp/rules/power8) || exit
echo "$results"
! echo "$results" | grep -q '^not ok'
