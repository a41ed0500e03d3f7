# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests of other tools' formats.

# shellcheck source=../report/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../report/lib.sh"

# columns LIST FILE: those columns of the dump, on one line.
columns() {
	"$MSCTL" dump "$2" 2>dump.err | tail -n +2 | cut -d, -f "$1" | paste -sd ' '
}

# accesses FILE: its ip, addr, size and kind.
accesses() {
	columns 4-7 "$1"
}

# le BYTES NUMBER...: each number, little-endian.
le() {
	local number i escaped
	for number in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf -v escaped '\\x%02x' $((number >> 8 * i & 255))
			printf '%b' "$escaped"
		done
	done
}

# records TYPE,SIZE,VALUE...: DynamoRIO's, with values of $WIDTH bytes, or 8.
records() {
	local record type size value
	for record; do
		IFS=, read -r type size value <<<"$record"
		le 2 "$type" "$size"
		le "${WIDTH:-8}" "$value"
	done
}
