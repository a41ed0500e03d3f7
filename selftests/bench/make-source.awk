# SPDX-License-Identifier: GPL-2.0
# Prints "functions" different C functions, as work for the compiler.

function pick(limit) {
	state = state * 16807 % 2147483647
	return state % limit
}

function value(depth,    kind) {
	kind = pick(depth ? 9 : 5)
	if (kind == 0) return pick(1000)
	if (kind == 1) return "a[i + " pick(8) "]"
	if (kind == 2) return "node->key"
	if (kind < 5) return substr("xyn", 1 + pick(3), 1)
	return "(" value(depth - 1) " " substr("+-*^&|", 1 + pick(6), 1) " " \
		value(depth - 1) ")"
}

function statement(depth,    kind) {
	kind = pick(depth ? 8 : 4)
	if (kind == 0) return "x += " value(2) ";"
	if (kind == 1) return "a[i] = " value(2) ";"
	if (kind == 2) return "y = f" pick(current + 1) "(node, a, " value(1) ");"
	if (kind == 3) return "if (node->next) node = node->next;"
	if (kind < 6)
		return "if (" value(1) " < " value(1) ") { " statement(depth - 1) \
			" } else { " statement(depth - 1) " }"
	return "for (long i = 0; i < n; i++) { " statement(depth - 1) " " \
		statement(depth - 1) " }"
}

BEGIN {
	state = 12345
	print "struct node { struct node *next; long key; };"
	for (current = 0; current < functions; current++) {
		print "long f" current "(struct node *node, long *a, long n)"
		print "{\n\tlong x = 0, y = 1, i = 0;"
		for (line = 2 + pick(5); line > 0; line--)
			print "\t" statement(2)
		print "\treturn x + y;\n}"
	}
}
