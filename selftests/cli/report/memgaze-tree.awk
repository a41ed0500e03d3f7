# SPDX-License-Identifier: GPL-2.0
#
# Averages footprints by MemGaze's rules. Reads a .binanlys, then a dump.
# first_sample is the number that the trace gives its first.

function hex(text,    i, value) {
	sub(/^0x/, "", text)
	for (i = 1; i <= length(text); i++)
		value = 16 * value + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

# A node's level goes by its loads, the constant ones included.
function node(from, to,    i, seen, distinct, loads, level) {
	for (i = from; i < to; i++) {
		distinct += !seen[address[i]]++
		loads += 1 + constants[i]
	}
	for (level = 3; 2 ^ level < loads; level++)
		;
	nodes[level]++
	all_loads[level] += loads
	accesses[level] += to - from
	footprint[level] += distinct
}

# Leaves of 8 pair up, and one with no partner counts again as its own parent.
function end_sample(    width, from) {
	for (width = 8; width < 2 * count || width == 8; width *= 2)
		for (from = 0; from < count; from += width)
			node(from, from + width < count ? from + width : count)
	count = 0
}

BEGIN { count = 0 }

NR == FNR {
	class[hex($1)] = $2
	skipped[hex($1)] = hex($5)
	next
}

FNR > 1 {
	pc = hex($4)
	# It joins a sample numbered 0 to the next.
	is_new = $1 != sample && (first_sample != 0 || $1 > 1)
	if (pc in class && class[pc] == 0) {
		# Of a row of these at a sample's start it keeps only the last.
		if (is_new && count && !closed++)
			constants[count - 1] += carried
		carried = (is_new ? 0 : carried) + 1 + skipped[pc]
		next
	}
	if (is_new)
		end_sample()
	sample = $1
	closed = 0
	address[count] = $5
	constants[count++] = skipped[pc] + carried
	carried = 0
}

END {
	end_sample()
	for (level = 3; level in nodes; level++)
		print level, nodes[level], all_loads[level] / nodes[level],
			footprint[level] / nodes[level], accesses[level] / nodes[level]
}
