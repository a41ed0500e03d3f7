#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# doctor --verify proves the module's x86 sources, and says when a model stood in.
#
# boot: x86-6.12 --model

# shellcheck source=lib/lib.sh
. "$WORK/lib.sh"

check_match "step" 'ok +order.*source step is verified$' "$(msctl doctor --verify step 2>&1)"
check_match "pebs" 'ok +weights.*source pebs is verified.*software model' \
	"$(msctl doctor --verify pebs 2>&1)"
check_match "pt" 'ok +order.*source pt is verified.*software model' \
	"$(msctl doctor --verify pt 2>&1)"
