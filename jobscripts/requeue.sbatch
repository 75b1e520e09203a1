#!/usr/bin/env bash
# Reconstructs over as many time limits as it takes. Before each it writes a checkpoint and requeues itself:
#   jobscripts/submit.sh --nodes=2 --time=04:00:00 requeue scan.h5 -o volume.h5 --iterations 2000
#SBATCH --job-name=strata
#SBATCH --nodes=1
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# These hold while the modules load.
trap 'warned=true' USR1
trap 'terminated=true' TERM
# shellcheck source=jobscripts/common.sh
source "${STRATA_JOBSCRIPTS:-jobscripts}/common.sh"

exec_requeueing_recon "$@"
