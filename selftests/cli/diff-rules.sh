#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The rules and the text of msctl diff, on foreign traces with known answers.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# sweeps LINES TIMES: a Lackey trace of loads.
sweeps() {
	awk -v lines="$1" -v times="$2" 'BEGIN {
		for (i = 0; i < lines * times; i++)
			printf "I  00401000,4\n L %08x,8\n", 268435456 + i % lines * 64
	}'
}

# ends STATUS WORDS ARGUMENT...: WORDS are on stderr, or it is silent.
ends() {
	"$MSCTL" diff "${@:3}" >out 2>error
	local status=$?
	cat out error
	[ $status = "$1" ] && if [ -n "$2" ]; then grep -qF -e "$2" error; else [ ! -s error ]; fi
}

shows() {
	grep -E -e "$1" out && ! grep -E '.{101}' out
}

# Both make 12,000 accesses, but only the first fits in 32 KiB.
sweeps 400 30 >small
sweeps 600 20 >large

check "a trace is like itself" ends 0 "" small small --strict --fail-on 'misses@32k>0%'
check "and the text says so first" shows "^No change beyond noise"
check "a rule that is met gives 3, and is named" ends 3 "'misses@32KiB>10%' is met: 400 to 12k, x30" \
	small large --fail-on 'accesses>5%' --fail-on 'misses@32KiB>10%'
check "the text has both runs side by side" shows "misses, 1 MiB +400 +600 +\+50% .* more"
check "and brackets what is noise" shows "accesses +12k +12k +\(0%\) .* noise"
sweeps 11999 1 >almost
check "runs that differ by one access compare" ends 0 "" small almost
check "and that change is not a zero with a sign" shows "accesses +12k +12k +\(?<0.1%"
check "growth below the limit passes" ends 0 "" small large --fail-on 'data-size > 60%'
check "and above it does not" ends 3 "is met" small large --fail-on 'data_size>+40%'
check "an improvement passes" ends 0 "" large small --fail-on 'miss-ratio@32k>1%'
check "unless shrinking is the rule" ends 3 "is met" large small --fail-on 'miss-ratio@32k<-90%'
check "a limit within the noise is a warning" ends 0 "may or may not" small large \
	--fail-on 'data-size>49.5%'
check "and with --strict a failure" ends 1 "may or may not" small large --strict \
	--fail-on 'data-size>49.5%'
check "a name that neither run has does not pass" ends 1 "neither run has that name" small large \
	--fail-on 'accesses>5% in function nobody'
check "nor does a cache that the traces do not know" ends 1 "cannot be judged" small large \
	--fail-on 'misses@L2>5%'
check "nor a filter that leaves nothing" ends 1 "no access was seen" small large --stores
check "one trace may be stdin" ends 3 "is met" small - --fail-on 'misses@1M>10%' <large

"$MSCTL" import large -o large.mst 2>/dev/null
head -c -20 large.mst >cut.mst
check "a cut-off trace does not pass" ends 1 "cannot be judged" large.mst cut.mst --fail-on 'accesses>5%'
check_refusal "the page does not replace a trace" 1 "is a trace" "$MSCTL" diff small large --html large
check_refusal "a missing file" 1 "nothing" "$MSCTL" diff small nothing

while IFS='|' read -r rule why; do
	check_refusal "bad rule '$rule'" 2 "$why" "$MSCTL" diff small large --fail-on "$rule"
done <<'END'
|starts with accesses
speed>10%|starts with accesses
misses>10%|name the cache
misses@1MB>10%|a cache is a size
misses@1k>10%|a cache is a size
accesses@1M>10%|only misses
misses@1M|limit is missing
misses@1M>10|percentage
misses@1M>=10%|percentage
misses@1M>nan%|percentage
misses@1M>-10%|percentage
misses@1M<10%|shrinking is written
misses@1M<-100%|nothing shrinks
accesses>10% in solve|in function NAME
share>10%|a share needs
data-size>10% in function solve|use --function
END
check_refusal "one trace" 2 "two traces" "$MSCTL" diff small
check_refusal "two formats" 2 "choose one" "$MSCTL" diff small large --json --html out.html
check_refusal "a bad cache" 2 "a cache is a size" "$MSCTL" diff small large --cache 1M,
check_refusal "a bad filter" 2 "msctl diff --help" "$MSCTL" diff small large --tid x
