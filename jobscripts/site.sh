# shellcheck shell=bash
# Your site's settings. Every script here reads them, and a variable that is already set wins.

: "${STRATA_PARTITION:=}"
: "${STRATA_ACCOUNT:=}"
: "${STRATA_GPUS_PER_NODE:=4}" # 0 on a cluster without GPUs
: "${STRATA_RANKS_PER_NODE:=$STRATA_GPUS_PER_NODE}"
: "${STRATA_CPUS_PER_RANK:=4}" # copies and exchanges have threads of their own
: "${STRATA_LAUNCHER:=srun}"   # or mpirun, where Slurm has no PMIx
: "${STRATA_SCRATCH:=}"        # a fast folder on each node, for jobs larger than the hosts' memory
: "${STRATA:=$(dirname "${BASH_SOURCE[0]}")/../build/bin/strata}"
: "${STRATA_PYTHON:=python3}" # with matplotlib, for the scaling runs

# Runs at the start of each job.
load_modules() {
  : # module load cuda openmpi hdf5
}
