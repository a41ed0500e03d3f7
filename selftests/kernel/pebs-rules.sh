#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each rule of the PEBS model is broken, and the model objects.
#
# boot: x86-6.1 x86-6.12 --model

results=$(cat /sys/kernel/debug/memsamp/rules/pebs) || exit
echo "$results"
! echo "$results" | grep -q '^not ok'
