#!/usr/bin/env bash
# Reconstructs many scans, or those that arrive in a folder. Each GPU takes whole scans where that is faster. Before the
# time limit the job requeues itself, and then skips what is finished:
#   jobscripts/submit.sh --nodes=2 batch 'day/*.h5' -o 'volumes/{name}.h5' --algorithm fbp
#   jobscripts/submit.sh batch --watch incoming -o 'volumes/{name}.h5' --idle-limit 1h
#SBATCH --job-name=strata-batch
#SBATCH --nodes=1
#SBATCH --mem=0
#SBATCH --time=12:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append

# These hold while the modules load.
trap 'warned=true' USR1
trap 'terminated=true' TERM
# shellcheck source=jobscripts/common.sh
source "${STRATA_JOBSCRIPTS:-jobscripts}/common.sh"

exec_requeueing_recon "$@"
