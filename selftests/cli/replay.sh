#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# msctl replay: Spatter's grammar and table, threads, results, sweeps and plots.

# shellcheck source=replay/lib.sh
. "$(dirname "$0")/replay/lib.sh"

check_match "--help has examples" 'Usage: msctl replay.*Examples:' "$("$MSCTL" replay --help)"

# What Spatter 2.1 itself makes of the same options.
while IFS='|' read -r words expected; do
	read -ra words <<<"$words"
	check_eq "${words[*]}" "$expected" "$("$MSCTL" replay -v2 -l1 "${words[@]}" |
		sed -n "s/.*'pattern': \[\([^]]*\)\].*'delta': \([0-9]*\).*/\1; \2/p" | tr -d ,)"
done <<-'END'
	-p 3,1,4,1|3 1 4 1; 8
	-pUNIFORM:4:4|0 4 8 12; 8
	-p UNIFORM:4:4:3|0 4 8 12; 3
	-d 5 -p UNIFORM:4:4:NR|0 4 8 12; 16
	-p UNIFORM:4:4:NR -d 5|0 4 8 12; 5
	-p MS1:8:4:32|0 1 2 3 35 36 37 38; 8
	-p MS1:8:2,3:20|0 1 21 41 42 43 44 45; 8
	-p MS1:8:2,3:20,22|0 1 21 43 44 45 46 47; 8
	-p MS1:4:0:5|4 5 6 7; 8
	-p MS1:8:5,2:10|0 1 2 3 4 14 15 16; 8
	-p LAPLACIAN:2:2:100|0 100 198 199 200 201 202 300 400; 1
	-p LAPLACIAN:3:1:100|0 9900 9999 10000 10001 10100 20000; 1
	-p UNIFORM:8:4 -e 10|0 4 8 2 6 0 4 8; 8
	-p 0,5000,1,100000,5001 -c|0 904 1 1184 905; 8
	--pattern=UNIFORM:8:4 --pattern-size 3|0 4 8; 8
END

"$MSCTL" replay -v0 -a -b Serial -m 0 -o 0 -z 256 -n x -r 2 -s7 -w 2 -t 1 --dense-buffers \
	--atomic-thread-fence --atomic-writes -k GS -g 0,1 -u 1,0 -x 2 -y 2 >table
check_eq "Spatter's heading" "config         bytes          time(s)        bw(MB/s)       " "$(head -n 1 table)"
check_match "and row" '^0 {14}32768 {10}[0-9.e -]{15}[0-9.e+ ]{15}$' "$(tail -n +2 table)"

for words in "-b serial" "-t 3" "-t 3 --shared-dense" "-t 3 --atomic-writes" "-t 2 --block-copy" \
	--prefetch "--simd scalar --no-pin --no-huge-pages"; do
	read -ra words <<<"$words"
	check_eq "the five kernels with ${words[*]}" "$KERNEL_BYTES" \
		"$(OMP_NUM_THREADS=3 results .bytes -f kernels.json "${words[@]}")"
done
check_eq "threads split a single long pattern" "3 pattern" \
	"$(OMP_NUM_THREADS=3 results '.threads, .split' -p UNIFORM:10000:3 -l 1)"
check_eq "an element size counts" 4096 "$(results .bytes -p 0,1 --element-size 2)"
check_eq "--simd and --block-copy choose the loop" "scalar block-copy" \
	"$(results .loop -p 0 --simd scalar) $(results .loop -p 0 --block-copy)"
if "$MSCTL" replay -p 0 --simd avx2 >/dev/null 2>said; then
	check_eq "loops that suit need no word" "" "$(<said)"
	check_match "but it is said when others run" 'entry 0 ran scalar loops, as avx2 has none' \
		"$("$MSCTL" replay -p 0 --simd avx2 --element-size 4 2>&1)"
else
	skip "a word when --simd does not suit" "this CPU has no AVX2"
fi
check_eq "numbers that Spatter ignores" "true 16384" "$("$MSCTL" replay -k scatter --atomic-writes 1 -s 5 \
	-p 0,1 --json 2>said | jq -r '"\(.options.atomic_writes) \(.results[0].bytes)"')"
check_match "get a word" "'5' is ignored" "$(<said)"
check_eq "-pFILE= names a suite" "$KERNEL_BYTES" "$(results .bytes -pFILE=kernels.json)"
check_match "too many threads are cut, with a word" 'using 1 of the 9 threads' \
	"$("$MSCTL" replay -p 0 -t 9 2>&1)"
check_eq "-f ignores -l, but not --set" "100 5" \
	"$(results 'select(.config == 0).count' -f kernels.json -l 5 2>said) $(
		results 'select(.config == 0).count' -f kernels.json --set count=5)"
check_match "and says so" 'count is ignored with -f' "$(<said)"

"$MSCTL" replay -p UNIFORM:8:1 -r 5 --json >one.json
# shellcheck disable=SC2016 # jq's variables
check "the figures follow from the runs" jq_true '.complete and (.results[0] |
	(.runs_s | sort) as $runs | def near(a; b): (a - b | fabs) <= 1e-5 * .time_s + 1e-5 * b;
	($runs | length) == 5 and .time_s == $runs[0] and .spread.median_s == $runs[2] and
	.spread.max_s == $runs[4] and near(.spread.mean_s; $runs | add / 5) and
	(.spread.mean_s as $mean | near(.spread.stddev_s; $runs | map(pow(. - $mean; 2)) | add / 4 | sqrt)) and
	near(.bandwidth_mb_s; .bytes / .time_s / 1e6))' one.json

check_eq "a sweep over threads" "1 2 3" "$(OMP_NUM_THREADS=3 results .threads -p 0 --sweep threads)"
check_eq "a sweep over size cuts and extends" "160 320 640 800 81920" \
	"$(results .bytes -p 0,5,9 -l 10 --sweep size=2:10,1k)"
check_eq "for every kernel" "5600 5600 11200 5600 5600" "$(results .bytes -f kernels.json --sweep size=7)"
check_eq "a sweep has a column" "count 1 4" \
	"$("$MSCTL" replay -v0 -p 0 --sweep count=1,4 | awk '{ print $5 }' | xargs)"

"$MSCTL" replay -p 0,1 -n 'a<b>&c' --sweep size=1:8 --plot sweep.svg --json >sweep.json
check_eq "a plot has each point" "1 2 4 8" "$(sed -n 's/.*<title>\([0-9]*\),.*/\1/p' sweep.svg | xargs)"
check_match "axes with units, and escaped names" 'size \(indices\).*MB/s.*a&#60;b&#62;&#38;c' "$(<sweep.svg)"
"$MSCTL" replay -f kernels.json --stream --stream-size 1M --machine here --json >here.json
check "--stream measures" jq_true \
	'.stream | .origin == "measured" and .bandwidth_mb_s > 0 and .array_bytes == 1048576' here.json
check_refusal "by default on arrays beyond the caches" 1 'arrays need.*lower --stream-size' \
	limited "$MSCTL" replay -p 0 --stream
check_refusal "a plot that cannot be written is refused before the runs" 1 'nowhere/x.svg.*with --plot' \
	"$MSCTL" replay -p 0 --sweep count=1 --plot nowhere/x.svg
check_eq "so that none is printed" "" "$("$MSCTL" replay -p 0 --sweep count=1 --plot nowhere/x.svg 2>/dev/null)"
"$MSCTL" replay -f kernels.json --stream=123456 --machine there --json | gzip >there.json.gz
"$MSCTL" replay --plot machines.svg here.json there.json.gz
check_eq "machines are plotted against STREAM" "10 5 2" "$(grep -c '<title>' machines.svg) $(
	grep -c '<title>123456,' machines.svg) $(grep -c '>t\?here<' machines.svg)"
check_refusal "not without its figure" 1 'one.json.*--stream' "$MSCTL" replay --plot x.svg here.json one.json
check_refusal "nor beside a sweep" 1 'plot them apart' "$MSCTL" replay --plot x.svg here.json sweep.json
check_refusal "nor from a suite" 1 'holds no results' "$MSCTL" replay --plot x.svg kernels.json

check_eq "msctl links none of OpenMP, MPI and CUDA" "" "$(ldd "$MSCTL" | grep -E 'lib(g?omp|mpi|cuda)')"
install -D "$MSCTL" alone/bin/msctl
check_match "with no plugins it runs serially" 'Backend: Serial' "$(alone/bin/msctl replay -p 0)"
check_refusal "but not on threads" 1 'replay-openmp.so' alone/bin/msctl replay -p 0 -t 2
check_refusal "a GPU" 1 'nvcc' alone/bin/msctl replay -p 0 -b cuda
check_refusal "or ranks" 1 'mpicc.*--no-mpi' env SLURM_STEP_NUM_TASKS=2 alone/bin/msctl replay -p 0
make_there -s install-replay-plugins PREFIX="$TMP/alone" >/dev/null
check_match "installed plugins are found" 'Backend: OpenMP' "$(alone/bin/msctl replay -p 0)"
