#!/usr/bin/env bash
# One rank for each GPU. Load your site's modules, then:
#   sbatch --nodes=2 jobscripts/recon.sbatch scan.h5 -o volume.h5 --center 1023.5
#SBATCH --job-name=strata
#SBATCH --time=01:00:00
#SBATCH --ntasks-per-node=4
# Not --gpus-per-task, which hides a rank's peers from it and so stops NCCL's direct transfers.
#SBATCH --gpus-per-node=4
set -euo pipefail

srun --mpi=pmix "${STRATA:-build/bin/strata}" recon "$@"
