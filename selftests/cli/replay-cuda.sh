#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The CUDA plugin's source on a model of CUDA, and on a GPU if there is one.
# msctl checks every result against a plain loop, and fails if it differs.

# shellcheck source=replay/lib.sh
. "$(dirname "$0")/replay/lib.sh"

# try_kernels PLACE
try_kernels() {
	local words
	for words in "" --atomic-writes "--set local-work-size=2" "--set element-size=1" \
		"--set element-size=4 --atomic-writes" "--set element-size=64"; do
		read -ra words <<<"$words"
		check_eq "$1: the five kernels ${words[*]}" "cuda cuda cuda cuda cuda" \
			"$(results .loop -b cuda -f kernels.json "${words[@]}")"
	done
	check_eq "$1: a throughput sweep" "48 24576 49152" \
		"$(results .bytes -b cuda -k scatter -p 0,2,5 -l 3 -r 1 --sweep size=2,1k:2k)"
	check_eq "$1: more rows and columns than a grid has" "560000 560000" \
		"$(results .bytes -b cuda -p 0 -l 70000 -w 70000 -z 1 -r 1) $(
			results .bytes -b cuda -p UNIFORM:70000:1 -l 1 -z 1 -r 1)"
	check_refusal "$1: a refused launch" 1 'entry 0: CUDA: ' "$MSCTL" replay -b cuda -p 0 -m 100000000
}

if [ -e /dev/nvidiactl ] && [ -e "$BUILD/plugins/replay-cuda.so" ]; then
	try_kernels GPU
else
	skip "on a GPU" "needs one, and nvcc"
fi

have c++ || skip_all "the model needs a C++ compiler"
install -D "$MSCTL" model/msctl
MSCTL=$TMP/model/msctl
mkdir model/plugins
check "the plugin compiles against the model" c++ -x c++ -O1 -Wall -Wextra -Werror -shared -fPIC \
	-I"$ROOT/user" -I"$ROOT/selftests/model/cuda" -o model/plugins/replay-cuda.so \
	"$ROOT/user/replay/plugin/cuda.cu"
try_kernels model
check_refusal "arrays larger than the device" 1 'entry 0.*GPU memory' "$MSCTL" replay -b cuda -p 0 -l 2000000
