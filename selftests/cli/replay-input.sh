#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# msctl replay: suites as they are published and saved, and bad input.

# shellcheck source=replay/lib.sh
. "$(dirname "$0")/replay/lib.sh"

{ printf '\xef\xbb\xbf' && sed 's/$/\r/' kernels.json; } >windows.json
iconv -t UTF-16 kernels.json >utf16.json
gzip -k kernels.json
for file in windows.json utf16.json kernels.json.gz; do
	check_eq "$file" "$KERNEL_BYTES" "$(results .bytes -f $file)"
done
check_eq "stdin" "$KERNEL_BYTES" "$(xz <kernels.json | results .bytes -f -)"
check_eq "a lone object, with loose spellings and unknown keys" "scatter 1600 3" \
	"$(results '.kernel, .bytes, .wrap' -f - <<<'{"Kernel": "sCaTtEr", "pattern": "0, 1, 2", "name": null,
		"pattern_size": "2", "count": 1e2, "wrap": 3.5, "origin": {"count": [1]}}')"
check_match "a generator's delta beats the key" "'delta': 6," \
	"$("$MSCTL" replay -v2 -f - <<<'[{"pattern": "UNIFORM:2:3:NR", "delta": 1}]')"
check_match "folding by the default boundary is reported" 'entry 0.*default boundary' \
	"$("$MSCTL" replay -p 4062499999 2>&1)"
check_eq "a long list on the command line" 160000 "$(results .bytes -l 1 -p "$(seq -s, 20000)")"

# Each follows a good entry, which must not run.
while IFS='|' read -r pattern entry; do
	printf '[{"pattern": [0]},\n%s]' "$entry" >bad.json
	check_refusal "$entry" 1 "^msctl: bad.json: entry 1.*$pattern" "$MSCTL" replay -f bad.json
	"$MSCTL" replay -f bad.json 2>/dev/null >>printed
done <<-'END'
	line 2: pattern: bad JSON|{"pattern": [0, 1,]}
	line 2: bad JSON: '"'|{"pattern": [0] "count": 1}
	count: it must be a number|{"pattern": [0], "count": null}
	origin: bad JSON|{"origin": {"a": tru}}
	double quotes|{'pattern': [0]}
	\(solve\).*empty|{"name": "solve", "pattern": []}
	empty|{"pattern": ""}
	needs a pattern|{}
	needs a pattern-scatter|{"kernel": "gs", "pattern-gather": [0]}
	index 1: 99999999999999999999 overflows|{"pattern": [0, 99999999999999999999]}
	9223372036854775808 overflows|{"pattern": [9223372036854775808, 0, 0, 0, 0]}
	-1 is negative|{"pattern": [-1]}
	overflows|{"pattern": "UNIFORM:4:4611686018427387904"}
	overflows|{"pattern": "LAPLACIAN:30:1:100"}
	overflows|{"pattern": "MS1:4:1,2:9223372036854775807"}
	last index.*overflows|{"pattern": [0], "delta": -9223372036854775807}
	overflow|{"pattern": [0, 1], "delta": 0, "count": 9223372036854775807}
	arrays need .* only .* memory|{"pattern": [0], "delta": 1000000000, "count": 1000000}
	arrays need|{"pattern": [1000000000000000], "boundary": 2000000000000000}
	indices need .* memory|{"pattern": "UNIFORM:1000000000000000:1"}
	indices need|{"pattern": "LAPLACIAN:1000000000000000:1:1"}
	count: it must be 1 or more|{"pattern": [0], "count": 0}
	count: it must be a number|{"pattern": [0], "count": true}
	'gater' is unknown|{"pattern": [0], "kernel": "gater"}
	pattern-size is 2|{"pattern": [0], "pattern-size": 2}
	element-size|{"pattern": [0], "element-size": 12}
	as many|{"kernel": "gs", "pattern-gather": [0], "pattern-scatter": [0, 1]}
	holds 2|{"kernel": "multigather", "pattern": [0, 1], "pattern-gather": [2]}
	3 positions have only 2 gaps|{"pattern": "MS1:8:1,2,3:4,5"}
	UNIFORM:length:stride|{"pattern": "UNIFORM:8"}
END
check_eq "nothing ran" "" "$(<printed)"

: >empty.json
echo '[]' >none.json
echo '[{"pattern": [0]},]' >comma.json
head -c -20 kernels.json.gz >cut.json.gz
while IFS='|' read -r status pattern words; do
	read -ra words <<<"$words"
	check_refusal "replay ${words[*]}" "$status" "$pattern" "$MSCTL" replay "${words[@]}"
done <<-'END'
	1|cannot read missing.json|-f missing.json
	1|directory|-f .
	1|file ends|-f empty.json
	1|suite is empty|-f none.json
	1|entry 0.*comma follows|-f comma.json
	1|cut off|-f cut.json.gz
	2|-f.*-p|
	2|needs -f|kernels.json
	2|unexpected 'other.json'|-f kernels.json 1 other.json
	2|bad --stream-size|-p 0 --stream-size 0
	2|unknown option --frobnicate|--frobnicate
	2|bad --pattern.*'x' is not a number|-p 1,x
	2|bad --count|-p 0 -l 0
	2|needs a pattern-gather|-p 0 -k gs
	2|bad --backend|-p 0 -b opencl
	2|bad --simd|-p 0 --simd mmx
	2|bad --sweep|-p 0 --sweep size=8:2
	2|bad --set|-f kernels.json --set colour=red
	2|--block-copy|-p 0 --block-copy --atomic-writes
	1|8 bytes at most|-k scatter -p 0 --element-size 16 --atomic-writes
	1|mpirun|-p 0 --sweep ranks
	1|OMP_NUM_THREADS|-p 0 --sweep threads=1,2
	1|entry 0.*memory|-p 0 --sweep size=1,1000000G
END
check_refusal "a limit on address space counts" 1 'entry 0.*arrays need' limited "$MSCTL" replay -p 0 -l 10000000

# Loaded whole, but with a count and a boundary that any machine can run.
DATA=$SHARED_DATA/spatter
[ -d "$DATA" ] || skip_all "the published suites are not in ../shared/data"
while read -r file expected; do
	check_eq "$file has so many entries and indices" "$expected" \
		"$("$MSCTL" replay -f "$DATA/$file" --set count=2 --set boundary=100000 --set nruns=1 --json |
			jq -r '.results | "\(length) \(map(.size) | add)"')"
done <<-'END'
	amg.json 2 32
	amg_gpu.json 2 512
	lulesh.json 12 192
	lulesh_gpu.json 12 3072
	cpu-ustride.json 16 128
	gpu-ustride.json 16 4096
	cpu-stream.json 5 40
	gpu-stream.json 5 1280
	pattern-size-test.json 4 24
	branson-main_marshak_wave_dd.json.zst 20 82919
END
