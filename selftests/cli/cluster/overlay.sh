# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# overlay FOLDER [LOWER]: changes to FOLDER stay in this mount namespace, whose
# /run must be its own.
overlay() {
	local layer
	layer=$(mktemp -d /run/layer.XXXXXX) && mkdir "$layer"/{upper,work} &&
		mount -t overlay overlay "$1" \
			-o "lowerdir=${2:+$2:}$1,upperdir=$layer/upper,workdir=$layer/work"
}
