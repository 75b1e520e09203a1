#!/usr/bin/env bash
# Times one problem on 1, 2, 4, ... ranks, into strong-JOB.md and strong-JOB.png. Arguments go to
# benchmarks/scaling.py:
#   jobscripts/submit.sh --nodes=4 strong_scaling --problem cone-1024
#SBATCH --job-name=strata-strong
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
# shellcheck source=jobscripts/common.sh
source "${STRATA_JOBSCRIPTS:-jobscripts}/common.sh"

run_scaling strong "$@"
