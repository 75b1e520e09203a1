"""The job scripts, under a Slurm of their own."""

import contextlib
import json
import os
import re
import shlex
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from slurm_cluster import NODES, log_of, running_slurm
from support import GEOMETRIES, PROGRAM, error, has_open_mpi, read, wait_until

SIZE = "--size 40 37 29"
CHECKPOINTS = ["--checkpoint-interval", "1h"]
# Longer than Open MPI's launcher waits before it kills its ranks.
LONG_ITERATION_SECONDS = 3


@pytest.fixture(scope="module")
def cluster():
    with running_slurm() as slurm:
        yield slurm


@pytest.fixture
def slurm(cluster, strata):
    yield cluster
    cluster.cancel_all()


@pytest.fixture
def scan(strata):
    strata(f"simulate -o 'my scan.h5' {SIZE} {GEOMETRIES['cone']}")
    return ["my scan.h5", *SIZE.split(), "-o", "volume.h5"]


def stand_in(script):
    """A program for $STRATA: a shell script in which `strata` is the real one."""
    path = Path("stand-in").absolute()
    path.write_text(f"#!/bin/sh\n{script.replace('exec strata', f'exec {shlex.quote(PROGRAM)}')}\n")
    path.chmod(0o755)
    return str(path)


class EndlessJob:
    """It cannot finish before it is stopped, however fast the machine. After a requeue it soon does."""

    def __init__(self, slurm, *words, launcher):
        self.slurm = slurm
        program = stand_in(
            """echo $$ >>ranks
            iterations=10000000
            [ ! -e iterations ] || iterations=$(cat iterations)
            exec strata "$@" --iterations $iterations"""
        )
        self.id = slurm.submit("--open-mode=append", *words, launcher=launcher, STRATA=program)
        self.wait_for("Iteration")

    def wait_for(self, text, meanwhile=lambda: None):
        def has_come():
            meanwhile()
            return re.search(f"{text}|Strata ended", log_of(self.id))

        with contextlib.suppress(AssertionError):
            wait_until(has_come)
        assert text in log_of(self.id), log_of(self.id)

    def stop_in_a_long_iteration(self, stop):
        """Holds a rank from before `stop` is called until well after Slurm has signalled the job."""
        rank = int(Path("ranks").read_text().split()[-1])

        def send(number):
            with contextlib.suppress(ProcessLookupError):
                os.kill(rank, number)

        try:
            send(signal.SIGSTOP)
            stop()
            # Slurm sends SIGCONT before each SIGTERM, so the rank is stopped again and again.
            self.wait_for("CANCELLED AT", meanwhile=lambda: send(signal.SIGSTOP))
            end = time.monotonic() + LONG_ITERATION_SECONDS
            wait_until(lambda: send(signal.SIGSTOP) or time.monotonic() > end)
        finally:
            send(signal.SIGCONT)

    def assert_stops(self, cause):
        """Returns the checkpoint's iteration."""
        self.wait_for("Strata ended with status")
        log = log_of(self.id)
        assert "Strata ended with status 75" in log, log
        assert re.search(f"Stopped +on {cause}", log), log
        assert Path("volume.h5.checkpoint").exists()
        return int(re.findall(r"after iteration (\d+)", log)[0])

    def assert_stops_and_resumes(self, strata, cause):
        iteration = self.assert_stops(cause)
        Path("iterations").write_text(str(iteration + 3))
        self.slurm.restart_soon(self.id)
        assert self.slurm.outcome(self.id) == "COMPLETED"
        assert read("volume.h5", "process/resumed_from") == iteration
        unbroken = strata.result(f"recon 'my scan.h5' {SIZE} --iterations {iteration + 3}")
        assert error(read("volume.h5"), unbroken) < 1e-5


@pytest.mark.parametrize(
    ("script", "nodes", "launcher"), [("one_node", 1, "srun"), ("multi_node", 2, "mpirun")]
)
def test_a_job_gives_the_right_volume(slurm, strata, scan, script, nodes, launcher):
    words = [f"--nodes={nodes}", script, *scan, "--iterations", "5"]
    job = slurm.submit(*words, launcher=launcher, STRATA_SCRATCH=".")
    assert slurm.outcome(job) == "COMPLETED"
    assert f"Ranks       {2 * nodes}" in log_of(job)
    assert error(read("volume.h5"), strata.result(f"recon 'my scan.h5' {SIZE} --iterations 5")) < 1e-5


def test_a_batch_gives_each_rank_whole_scans(slurm, strata, scan):
    Path("my copy.h5").write_bytes(Path("my scan.h5").read_bytes())
    job = slurm.submit("batch", "my *.h5", *SIZE.split(), "--iterations", "5", "-o", "out/{name}.h5")
    assert slurm.outcome(job) == "COMPLETED"
    assert "2 scans at a time" in log_of(job)
    expected = strata.result(f"recon 'my scan.h5' {SIZE} --iterations 5")
    assert all(error(read(f"out/my {name}.h5"), expected) < 1e-5 for name in ("scan", "copy"))


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_the_doctor_examines_the_whole_allocation(slurm, launcher):
    Path("my folder").mkdir()
    job = slurm.submit("--nodes=2", "--error=warnings", "doctor", "my folder", "--json", launcher=launcher)
    assert slurm.outcome(job) == "COMPLETED"
    report = json.loads(log_of(job))
    assert report["checks"]["shared_file"]["ok"]
    assert report["checks"]["ranks_equal_one"]["ok"]
    assert sorted(Counter(rank["node"] for rank in report["ranks"]).values()) == [2, 2]
    assert report["rates"]["exchange_between_nodes"] > 0


def test_the_doctor_fails_its_job(slurm):
    job = slurm.submit("doctor", "absent")
    assert slurm.outcome(job) == "FAILED"
    assert "not a folder" in log_of(job)


def test_ranks_that_the_plugin_does_not_join_are_refused(slurm, scan):
    """Open MPI refuses by itself, while MPICH makes each task a world of its own."""
    job = slurm.submit("one_node", *scan, STRATA_SRUN_MPI="none" if has_open_mpi() else "pmix")
    assert slurm.outcome(job) == "FAILED"
    assert has_open_mpi() or "strata: error: " in log_of(job)
    assert "Iteration" not in log_of(job)
    assert not Path("volume.h5").exists()


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_warned_job_checkpoints_requeues_itself_and_finishes(slurm, strata, scan, launcher):
    job = EndlessJob(slurm, "requeue", *scan, "--resume", launcher=launcher)
    slurm("scancel", "--batch", "--signal=USR1", job.id)
    job.assert_stops_and_resumes(strata, "SIGUSR1")


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
@pytest.mark.parametrize(
    ("script", "nodes", "partition"),
    [
        ("requeue", 2, "tests"),
        ("requeue", 1, "graceful"),
        ("one_node", 1, "tests"),
        ("multi_node", 2, "graceful"),
    ],
)
def test_a_preempted_job_checkpoints_and_resumes(slurm, strata, scan, script, nodes, partition, launcher):
    shape = [f"--partition={partition}", f"--nodes={nodes}", f"--ntasks-per-node={2 // nodes}"]
    job = EndlessJob(slurm, *shape, script, *scan, *CHECKPOINTS, launcher=launcher)
    job.stop_in_a_long_iteration(
        lambda: slurm("sbatch", "--partition=urgent", "--nodes=2", "--exclusive", "--wrap=true")
    )
    job.assert_stops_and_resumes(strata, "SIGTERM")


def test_a_job_that_reaches_its_time_limit_checkpoints_and_resumes(slurm, strata, scan):
    """It gets no warning, as if an iteration had outlasted that."""
    job = EndlessJob(slurm, "--signal=B:CONT@1", "requeue", *scan, "--wall-time", "1h", launcher="mpirun")
    job.stop_in_a_long_iteration(lambda: slurm("scontrol", "update", f"JobId={job.id}", "EndTime=now+1"))
    job.assert_stops_and_resumes(strata, "SIGTERM")
    assert "DUE TO TIME LIMIT" in log_of(job.id)


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_sigterm_to_the_script_alone_reaches_the_ranks(slurm, scan, launcher):
    """Under proctrack/cgroup, no child of the script gets Slurm's."""
    job = EndlessJob(slurm, "one_node", *scan, *CHECKPOINTS, launcher=launcher)
    slurm("scancel", "--batch", "--signal=TERM", job.id)
    job.assert_stops("SIGTERM")
    assert slurm.outcome(job.id) == "FAILED"
    assert "ExitCode=75:0" in slurm("scontrol", "show", "job", job.id)


def test_a_job_without_checkpoints_ends_at_a_sigterm(slurm, scan):
    job = EndlessJob(slurm, "one_node", *scan, launcher="mpirun")
    slurm("scancel", "--batch", "--signal=TERM", job.id)
    assert slurm.outcome(job.id) == "FAILED"
    assert not any(Path().glob("volume.h5*"))


def test_a_job_that_is_cancelled_or_fails_is_not_requeued(slurm, scan):
    assert slurm.outcome(slurm.submit("requeue", *scan, "--relaxation", "3")) == "FAILED"
    job = EndlessJob(slurm, "requeue", *scan, launcher="srun")
    slurm("scancel", job.id)
    job.assert_stops("SIGTERM")
    assert slurm.outcome(job.id) == "CANCELLED"
    assert "Requeueing" not in log_of(job.id)


@pytest.mark.parametrize(("kind", "launcher"), [("strong", "srun"), ("weak", "mpirun")])
def test_the_scaling_jobs_use_the_fewest_nodes_and_write_their_tables(slurm, kind, launcher):
    program = stand_in(
        """ranks=${OMPI_COMM_WORLD_SIZE:-${PMI_SIZE:-$SLURM_STEP_NUM_TASKS}}
        [ "$1" != recon ] || echo "$SLURMD_NODENAME" >>"nodes-of-$ranks"
        exec strata "$@" """
    )
    series = ["--nodes=2", f"{kind}_scaling", "--base-size", "24", "24", "24", "--iterations", "3"]
    job = slurm.submit(*series, launcher=launcher, STRATA=program)
    assert slurm.outcome(job) == "COMPLETED"
    assert len(set(Path("nodes-of-2").read_text().split())) == 1
    assert sorted(Path("nodes-of-4").read_text().split()) == sorted(2 * NODES)
    rows = Path(f"{kind}-{job}.md").read_text().splitlines()[-3:]
    assert [row[:4] for row in rows] == ["| 1 ", "| 2 ", "| 4 "]
    assert Path(f"{kind}-{job}.png").exists()
