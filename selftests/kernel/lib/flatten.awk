# SPDX-License-Identifier: GPL-2.0
#
# Makes one TAP stream of what runner.sh prints.

function result(verdict, text)
{
	print verdict " " ++count " - " test ": " text
	if (verdict != "ok")
		failed = 1
}

BEGIN { print "TAP version 13" }

/^# selftests: / { test = $3; plan = -1; seen = bad = 0; print; next }

/^(not )?ok [0-9]+/ {
	verdict = $1 == "ok" ? "ok" : "not ok"
	seen++
	bad += verdict != "ok"
	sub(/^(not )?ok [0-9]+( -)? */, "")
	result(verdict, $0)
	next
}

/^1\.\.[0-9]+/ { plan = substr($1, 4) + 0; next }

/^# ended with / {
	if ($4 == 4 && !seen)
		result("ok", "everything # SKIP it gave no reason")
	else if ($4 != 0 && $4 != 4 && !bad)
		result("not ok", "exits with status 0, not " $4)
	else if (plan < 1 || plan != seen)
		result("not ok", "its results match its plan")
	print "# " test " took " $6 " s"
	test = ""
	next
}

/^Bail out! / { result("not ok", substr($0, 11)); next }

{ print (/^#/ ? "" : "# ") $0 }

END {
	if (test != "")
		result("not ok", "runs to its end")
	print "1.." count + 0
	exit failed
}
