# shellcheck shell=bash
# Shared by the job scripts, within their allocation.
set -euo pipefail
jobscripts=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=jobscripts/site.sh
source "$jobscripts/site.sh"
load_modules

ranks=${SLURM_NTASKS:-$((SLURM_JOB_NUM_NODES * STRATA_RANKS_PER_NODE))}

# The command that starts ranks; their number follows it.
if [[ $STRATA_LAUNCHER == srun ]]; then
  # --wait ends the other ranks after one has died. --kill-on-bad-exit would also kill those ending with status 75.
  launcher=(srun --mpi=pmix --wait=60 --distribution=block:block "--cpus-per-task=${SLURM_CPUS_PER_TASK:-1}" -n)
else
  launcher=(mpirun --bind-to none -n)
fi

# Becomes the launcher, so that a signal to this process reaches the ranks.
exec_recon() {
  local scratch=()
  [[ -z $STRATA_SCRATCH || " $* " == *" --scratch"* ]] || scratch=(--scratch "$STRATA_SCRATCH")
  exec "${launcher[@]}" "$ranks" "$STRATA" recon "${scratch[@]}" "$@"
}

# Runs a strong or weak series over 1, 2, 4, ... ranks, up to the whole allocation.
run_scaling() {
  local counts=() count
  for ((count = 1; count < ranks; count *= 2)); do counts+=("$count"); done
  "$STRATA_PYTHON" "$jobscripts/../benchmarks/scaling.py" "$1" --strata "$STRATA" --launcher "${launcher[*]}" \
    --ranks "${counts[@]}" "$ranks" --output "$1-$SLURM_JOB_ID" "${@:2}"
}
