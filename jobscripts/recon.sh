# shellcheck shell=bash
# Runs 'strata recon' so that Slurm's signals end it with a checkpoint. common.sh reads this.
#
# Slurm ends a job as soon as its script ends, so this shell outlives the launcher. Under proctrack/cgroup it is also
# the only process of the script that gets a signal, while under proctrack/linuxproc every one does.
# shellcheck disable=SC2154 # common.sh sets the launcher and the ranks.

readonly stopped=75
warned=${warned:-false} terminated=${terminated:-false} launched='' open_mpi=false
# The plain number of an array's last job would name the whole array.
this_job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_JOB_ID:-} ]] || this_job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

# Says whether an option, given as a pattern, is among the other arguments.
has_option() {
  local word
  for word in "${@:2}"; do
    # shellcheck disable=SC2053
    [[ ${word%%=*} != $1 ]] || return 0
  done
  return 1
}

# Says whether Slurm's description of this job matches a pattern.
job_has() { [[ $(scontrol show job "$this_job") =~ $1 ]]; }

# After a SIGTERM of their own, Open MPI's mpirun and its daemons kill the ranks within two seconds, and after a second
# one mpirun exits at once. So they start with it blocked. They unblock it for the ranks.
shield_open_mpi() {
  local shield=(env --block-signal=TERM)
  export OMPI_STRATA_JOB=$SLURM_JOB_ID.$$ # mpirun hands every variable that begins so to the ranks
  if "${shield[@]}" true 2>/dev/null; then
    launcher=("${shield[@]}" "${launcher[@]}")
    if command -v orted >/dev/null; then
      export OMPI_MCA_orte_launch_agent="${shield[*]} ${OMPI_MCA_orte_launch_agent:-orted}"
    fi
  else
    # Before coreutils 8.31 the kill can only be put off. Two such waits make Slurm's usual KillWait.
    export OMPI_MCA_odls_base_sigkill_timeout=${OMPI_MCA_odls_base_sigkill_timeout:-15}
  fi
}

# Ranks decide together, so it is enough that one of them gets it.
pass_on_term() {
  local process
  if [[ $STRATA_LAUNCHER == srun ]]; then
    # srun would answer a SIGTERM with SIGKILL. Slurm refuses this if it is ending the job, and has told the ranks itself.
    scancel --signal=TERM "$this_job"
  elif $open_mpi; then
    # This node's ranks are children of mpirun or of a daemon, so they are known by their environment.
    while IFS=/ read -r _ _ process _; do
      if grep -qz ^OMPI_COMM_WORLD_RANK= "/proc/$process/environ"; then kill -TERM "$process"; fi
    done < <(grep -lzxF "OMPI_STRATA_JOB=$OMPI_STRATA_JOB" /proc/[0-9]*/environ)
  else
    kill -TERM "$launched"
  fi
}

# Leaves the run's exit status in $status.
run_recon() {
  local options=()
  if [[ -n $STRATA_SCRATCH ]] && ! has_option --scratch "$@"; then options=(--scratch "$STRATA_SCRATCH"); fi
  if [[ $STRATA_LAUNCHER != srun && $("$STRATA_LAUNCHER" --version 2>&1) =~ Open\ ?(MPI|RTE) ]]; then
    open_mpi=true
    shield_open_mpi
  fi
  trap 'warned=true; [[ -z $launched ]] || kill -USR1 "$launched" 2>/dev/null || true' USR1
  trap 'terminated=true; [[ -z $launched ]] || pass_on_term 2>/dev/null || true' TERM
  if $terminated; then exit 143; fi

  "${launcher[@]}" "$ranks" "$STRATA" recon "${options[@]}" "$@" &
  launched=$!
  # A trap cuts a wait short, so wait until the launcher has gone, and then once more for its status.
  while kill -0 "$launched" 2>/dev/null; do wait "$launched" || true; done
  status=0
  wait "$launched" || status=$?
  launched=
  # Slurm keeps no status for a job that it ended or requeued.
  ((status == 0)) || echo "Strata ended with status $status"
}

# Before 24.05, Slurm takes a job that ends within its grace time for failed, and does not requeue it.
await_preemption() {
  local version
  version=$(scontrol --version | grep -oE '[0-9]+\.[0-9]+' | head -1)
  if $terminated || ((${version/./} >= 2405)) || ! job_has 'PreemptTime=[0-9]'; then return; fi
  until $terminated; do sleep 1 || true; done
}

# Runs it, and ends the script with its status. A job that Slurm has requeued goes on from its checkpoint.
exec_recon() {
  local resume=()
  if ((${SLURM_RESTART_COUNT:-0} > 0)) && ! has_option --resume "$@" &&
    has_option '--@(checkpoint*|wall-time|config)' "$@"; then
    resume=(--resume)
  fi
  run_recon "$@" "${resume[@]}"
  ((status != stopped)) || await_preemption
  exit "$status"
}

# Runs it until just before the time limit, and then requeues the job, which resumes.
exec_requeueing_recon() {
  local options=() left
  has_option --resume "$@" || options+=(--resume)
  # With the time left, a run stops early enough even if an iteration is longer than the signal's warning.
  left=$(squeue --noheader --jobs="$this_job" --format=%L)
  if [[ $left == *:* ]] && ! has_option --wall-time "$@"; then options+=(--wall-time "$left"); fi

  run_recon "$@" "${options[@]}"

  local killed_by_usr1=138 # a warning that came before the ranks were ready
  if ((status == stopped)) || { $warned && ((status == killed_by_usr1)); }; then
    # A cancelled job stays so, and the site decides about one that Slurm has preempted.
    if ! $terminated || job_has 'Reason=TimeLimit'; then
      echo "Requeueing job $this_job"
      scontrol requeue "$this_job"
    fi
  fi
  exit "$status"
}
