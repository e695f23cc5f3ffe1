#!/usr/bin/env bash
# Runs a suite as a Slurm job array, one shard in each task. All tasks write to one folder:
#
#   sbatch --wait --array=1-40 --cpus-per-task=8 slurm-suite.sh models --out results --timeout 600
#   latchproof suite models --out results --timeout 600 --save-baseline models.baseline
#
# The second command finds every result there and runs nothing. A task that is requeued resumes.
#SBATCH --job-name=latchproof
set -euo pipefail

: "${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}"
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$SLURM_ARRAY_TASK_COUNT
status=0
"${LATCHPROOF:-latchproof}" suite --shard "$shard" --jobs "${SLURM_CPUS_PER_TASK:-1}" "$@" || status=$?
# A property that fails or is unknown is a result, and no failure of the job.
case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac
