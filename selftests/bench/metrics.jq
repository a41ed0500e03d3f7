# SPDX-License-Identifier: GPL-2.0
#
# Takes the reports of a full and a sampled trace, and gives the sample's errors.

# A hot part has a tenth of the accesses, or is the hottest.
def hot: .[:1] + [.[1:][] | select(.portion >= 0.1)];

# Pairs of the rows that have the same key.
def pairs($sampled; key):
	.[] | key as $key | [., first($sampled[] | select(key == $key)) // {}];

def points(figure): 100 * (((.[1] | figure) // 0) - ((.[0] | figure) // 0)) | fabs;
def percent(figure): 100 * (((.[1] | figure) // 0) / (.[0] | figure) - 1) | fabs;
def mean: if length > 0 then add / length else 100 end;

. as [$full, $sampled] |
[("functions", "objects") as $kind | $full.metrics[$kind] | hot |
	pairs($sampled.metrics[$kind]; [(.name | sub("stack \\d+"; "stack")), .module])] as $parts |
[$full.metrics.run, $sampled.metrics.run] as $run |
def by_length(rows; figure):
	[$sampled | rows | map(select(figure != null)) |
		pairs($full | rows; .accesses) | reverse |
		select(.[0] | figure != null) | percent(figure)] | mean;
[
	$sampled.seen.windows,
	([$parts[] | points(.portion)] | max),
	([$parts[] | points(.classes.constant), points(.classes.strided),
		points(.classes.irregular)] | max),
	($run | percent(.span_growth.all)),
	([$parts[] | percent(.span_growth.all)] | max),
	by_length(.time.lengths; .blocks),
	by_length(.footprint // []; .value)
] | map(. * 10 | round / 10) | @tsv
