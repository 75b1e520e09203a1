#!/usr/bin/env bash
# Reconstructs on all GPUs of one node:
#   jobscripts/submit.sh one_node scan.h5 -o volume.h5 --center 1023.5
#SBATCH --job-name=strata
#SBATCH --nodes=1
#SBATCH --mem=0
#SBATCH --time=01:00:00
# shellcheck source=jobscripts/common.sh
source "${STRATA_JOBSCRIPTS:-jobscripts}/common.sh"

exec_recon "$@"
