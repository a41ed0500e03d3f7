# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # for the tests

# shellcheck source=../lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# The same on any machine, and no spinning on a busy one.
export OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive
unset OMP_PROC_BIND OMP_PLACES OMP_THREAD_LIMIT PMI_SIZE PMIX_RANK SLURM_STEP_NUM_TASKS

# results FILTER OPTION...: a jq filter on each result, all on one line.
results() {
	"$MSCTL" replay --json "${@:2}" | jq -r "[.results[] | $1] | map(tostring) | join(\" \")"
}

# limited COMMAND...: with less address space than STREAM's arrays take.
limited() (
	ulimit -v 500000 && "$@"
)

# The five kernels, with overlapping writes, wrap, a seed and negative deltas.
KERNEL_BYTES="4000 4000 8000 2400 2400"
cat >kernels.json <<-'END'
	[{"kernel": "Gather", "pattern": [7, 0, 3, 3, 40], "delta": -3, "count": 100, "wrap": 7},
	 {"kernel": "SCATTER", "pattern": [7, 0, 3, 3, 40], "delta": 1, "count": 100, "wrap": 3},
	 {"kernel": "sg", "pattern-gather": "UNIFORM:5:2:NR", "pattern-scatter": [4, 3, 2, 1, 0],
	  "delta-scatter": -5, "count": 100, "seed": 1},
	 {"kernel": "MultiGather", "pattern": [9, 5], "pattern-gather": [1, 0, 1], "count": 100, "wrap": 100},
	 {"kernel": "multiscatter", "pattern": [9, 5, 2, 0], "pattern-scatter": [3, 0, 1], "count": 100}]
END
