#!/usr/bin/env bash
# Submits one of the scripts beside it with the settings in site.sh:
#   jobscripts/submit.sh [SBATCH_OPTION=VALUE...] NAME [ARGUMENT...]
set -euo pipefail
STRATA_JOBSCRIPTS=$(cd "$(dirname "$0")" && pwd)
export STRATA_JOBSCRIPTS
# shellcheck source=jobscripts/site.sh
source "$STRATA_JOBSCRIPTS/site.sh"

if ((STRATA_RANKS_PER_NODE < 1)); then
  echo "submit.sh: a node has no ranks. Set STRATA_RANKS_PER_NODE in site.sh" >&2
  exit 2
fi
options=("--ntasks-per-node=$STRATA_RANKS_PER_NODE" "--cpus-per-task=$STRATA_CPUS_PER_RANK")
# Not --gpus-per-task, which hides a rank's peers from it and so stops NCCL's direct transfers.
((STRATA_GPUS_PER_NODE == 0)) || options+=("--gpus-per-node=$STRATA_GPUS_PER_NODE")
[[ -z $STRATA_PARTITION ]] || options+=("--partition=$STRATA_PARTITION")
[[ -z $STRATA_ACCOUNT ]] || options+=("--account=$STRATA_ACCOUNT")
while [[ ${1:-} == -* ]]; do
  options+=("$1")
  shift
done

script=$STRATA_JOBSCRIPTS/$(basename "${1:-}" .sbatch).sbatch
if [[ ! -f $script ]]; then
  names=$(basename -s .sbatch "$STRATA_JOBSCRIPTS"/*.sbatch | xargs)
  echo "submit.sh: '${1:-}' is not a job script. After any --option=value for sbatch, give one of: $names" >&2
  exit 2
fi
exec sbatch "${options[@]}" "$script" "${@:2}"
