# SPDX-License-Identifier: GPL-2.0
#
# From a list of programs, as "run" gathers them, to tables of errors and targets.

def mean: if length > 0 then add / length else null end;
def median: sort | if length > 0
	then (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 else null end;
def share(condition): map(if condition then 1 else 0 end) | mean;

def fixed($digits): if . == null then "-" else
	(. * pow(10; $digits) | round | tostring) as $all
	| (("0" * ($digits + 1 - ($all | length))) // "") + $all
	| .[:-$digits] + "." + .[-$digits:] end;
def percent: if . == null then "-" else (. * 100 | fixed(1)) + "%" end;
def pad($width): ((" " * ($width - length)) // "");
def row($first): (.[0] | . + pad($first)) + (.[1:] | map(pad(10) + .) | add);

def holds($truth): .low <= $truth and (.high == null or $truth <= .high);

# Pairs of truth and estimate: from 4 KiB to 64 MiB, and from 64 accesses to half the run.
def sizes($truth): [$truth.miss_ratio, .miss_ratio] | transpose[:15];
def lengths($truth): [$truth.footprint, .footprint] | transpose
	| .[6:($truth.footprint | length) - 1] | map(select(.[1]));

# A prediction that was refused counts as 0.
def judge($program): $program.truth as $truth | $truth.data_size.value as $size | {
	kind, name: $program.name, class: $program.class,
	size: ((.data_size.value // 0) / $size),
	size_held: (.data_size | holds($size)),
	width: ((.data_size.high // infinite) / .data_size.low)
} + if .kind == "points" then {} else {
	mrc: (sizes($truth) | map(.[0].value - (.[1].value // 0) | fabs) | mean),
	footprint: (lengths($truth) | map((.[1].value // 0) / .[0].value - 1 | fabs) | mean),
	curves_held: (sizes($truth) + lengths($truth)
		| map(.[0].value as $true | .[1] | holds($true))),
	culprits_held: (.function_misses as $rows | $truth.function_misses | group_by(.cache)
		| map(max_by(.share) as $top | any($rows[]; .cache == $top.cache and .name == $top.name
			and .share_low <= $top.share and $top.share <= .share_high)))
} end;

def runs: map(. as $program | .runs[] | judge($program));
def of($kind): map(select(.kind == $kind));
def by_program(figure): group_by(.name) | map(map(figure) | mean);
def within_tenth: share((.size - 1 | fabs) <= 0.1);

def kinds: ["points", "windows", "dense", "adaptive", "spatial"];

def table($title; $kinds; figure; format):
	"\n\($title)\n",
	(["program", "half"] + $kinds | row(10)),
	(.[] | ([.] | runs) as $runs
		| [.name, .half] + [$kinds[] as $kind | $runs | of($kind) | map(figure) | mean | format]
		| row(10));

# Figure is taken of each half; the held-out one decides, where it was run.
def target($what; figure; format; $goal; met):
	[("tuning", "held-out") as $half | map(select(.half == $half))
		| if length > 0 then figure else null end] as $figures
	| ($figures[1] // $figures[0]) as $decides
	| [$what, ($figures[] | format), $goal,
	   if $decides == null then "skipped" elif $decides | met then "met" else "MISSED" end]
	| row(50);

def size_target($kind; $class; $goal):
	target("data size within 10%: \($kind), \($class)";
	       runs | of($kind) | map(select(.class == $class or $class == "all")) | within_tenth;
	       percent; $goal | percent; . >= $goal);

def mrc_targets($kind):
	target("miss ratio, mean error: \($kind)"; runs | of($kind) | map(.mrc) | mean;
	       fixed(4); "0.02"; . <= 0.02),
	target("miss ratio, worst program: \($kind)"; runs | of($kind) | by_program(.mrc) | max;
	       fixed(4); "0.05"; . <= 0.05);

"points: 1/1000, --window 1. windows: 1/1000. dense: 1/100. adaptive: no --ratio. spatial: 1/1000.",
table("Data size, over the truth"; kinds; .size; fixed(2)),
table("Miss ratio, mean absolute error from 4 KiB to 64 MiB"; kinds[1:]; .mrc; fixed(4)),
table("Footprint, mean error from 64 accesses to half the run"; kinds[1:]; .footprint; percent),

"\nThe published methods on points\n",
(["program", "MiB", "two-ratio", "down"] | row(10)),
(.[] | [.name,
	(.truth.data_size.value / 1048576 | fixed(1)),
	(.two_ratio.value / .truth.data_size.value | fixed(2)),
	(.down | map(.error | fabs) | mean | percent)] | row(10)),

"\nTargets. The held-out half decides.\n",
(["", "tuning", "held-out", "target", ""] | row(50)),
(("points", "windows", "adaptive") as $kind
	| size_target($kind; "kernel"; 0.75), size_target($kind; "real"; 0.5)),
size_target("spatial"; "all"; 0.9),
target("bounds hold the data size"; runs | share(.size_held); percent; "95.0%"; . >= 0.95),
target("bounds hold the points of both curves"; runs | map(.curves_held[]?) | share(.);
       percent; "95.0%"; . >= 0.95),
target("bounds hold the top function's share of misses";
       runs | map(.culprits_held[]?) | share(.); percent; "95.0%"; . >= 0.95),
(("points", "dense") as $kind
	| target("median upper/lower: \($kind)"; runs | of($kind) | map(.width) | median;
		 fixed(2); "3"; . < 3)),
target("down-scaling, mean error"; map(.down[].error | fabs) | mean; percent; "1.0%"; . < 0.01),
mrc_targets("windows"), mrc_targets("adaptive"),
target("miss ratio, mean error: spatial"; runs | of("spatial") | map(.mrc) | mean;
       fixed(4); "0.006"; . <= 0.006),
(("dense", "adaptive") as $kind
	| target("footprint, median error: \($kind)";
		 runs | of($kind) | by_program(.footprint) | median; percent; "15.0%"; . <= 0.15))
