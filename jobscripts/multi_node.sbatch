#!/usr/bin/env bash
# Reconstructs on several nodes. 'strata plan' says how many GPUs hold the job, and how long it takes:
#   jobscripts/submit.sh --nodes=8 multi_node scan.h5 -o volume.h5 --center 2047.5
#SBATCH --job-name=strata
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=01:00:00
# shellcheck source=jobscripts/common.sh
source "${STRATA_JOBSCRIPTS:-jobscripts}/common.sh"

exec_recon "$@"
