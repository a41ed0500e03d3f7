# SPDX-License-Identifier: GPL-2.0
#
# Turns a command's --help into its man page, so that the two cannot differ.
# Variables: name, section, summary, version, manual and also.

function escape(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return (text ~ /^\./ ? "\\&" : "") text
}

function trimmed(text) {
	sub(/^ +/, "", text)
	return escape(text)
}

function enter(next_part) {
	if (part == "EXAMPLES")
		print ".EE"
	part = next_part
	print ".SH " escape(part)
	if (part == "EXAMPLES")
		print ".EX"
	fresh = 1
	in_list = 0
}

BEGIN {
	print ".TH " toupper(name) " " section " \"\" \"memsamp " version "\""
	print ".ad l\n.nh\n.SH NAME\n" escape(name) " \\- " escape(summary)
	enter("SYNOPSIS")
}

part == "SYNOPSIS" && /^(Usage:| )/ {
	sub(/^Usage:/, "")
	print (fresh ? "" : ".br\n") trimmed($0)
	fresh = 0
	next
}

part == "SYNOPSIS" { enter("DESCRIPTION") }

/^$/ { blank = 1; next }

blank && /^[A-Z].*:$/ && length($0) < 60 {
	sub(/:$/, "")
	enter(/^Example/ ? "EXAMPLES" : toupper($0))
	blank = 0
	next
}

part == "EXAMPLES" && /^ / { print trimmed($0); next }

part == "EXAMPLES" { enter("NOTES") }

/^  [^ ]/ {
	text = substr($0, 3)
	gap = index(text "  ", "  ")
	print ".TP\n\\fB" escape(substr(text, 1, gap - 1)) "\\fR"
	if (gap < length(text))
		print trimmed(substr(text, gap))
	in_list = 1
	fresh = blank = 0
	next
}

{
	if (!fresh && (blank || (in_list && /^[^ ]/))) {
		print ".PP"
		in_list = 0
	} else if (in_list && /^ +[a-z]+: /) {
		print ".br"
	}
	print trimmed($0)
	fresh = blank = 0
}

END {
	enter("SEE ALSO")
	print escape(also) "\n.PP\nThe manual is in " escape(manual) "."
}
