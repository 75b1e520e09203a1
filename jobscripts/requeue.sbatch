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

# These signals reach this shell only. After a TERM, Slurm itself decides whether the job runs again.
warned=false terminated=false job=
trap 'warned=true; [[ -z $job ]] || kill -USR1 "$job" 2>/dev/null || true' USR1
trap 'terminated=true' TERM
# shellcheck source=jobscripts/common.sh
source "${STRATA_JOBSCRIPTS:-jobscripts}/common.sh"

# With the time left, a run stops early enough even if an iteration is longer than the signal's warning.
left=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%L)
wall_time=()
[[ $left != *:* || " $* " == *" --wall-time"* ]] || wall_time=(--wall-time "$left")

exec_recon --resume "${wall_time[@]}" "$@" &
job=$!
# A trap cuts a wait short, so wait until the job has gone, and then once more for its status.
while kill -0 "$job" 2>/dev/null; do wait "$job" || true; done
status=0
wait "$job" || status=$?

stopped=75 killed_by_usr1=138 # a warning that came before the ranks were ready
if ! $terminated && { ((status == stopped)) || { $warned && ((status == killed_by_usr1)); }; }; then
  echo "Requeueing job $SLURM_JOB_ID"
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
