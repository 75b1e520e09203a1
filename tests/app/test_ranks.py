"""The result does not depend on how the job is split."""

import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import GEOMETRIES, error, read, write_scan

SIZE = "--size 40 37 29"


def tolerance(strata):
    return 1e-5 if strata.backend == "cpu" else 1e-3


def joined(strata):
    return "--transport nccl" if strata.backend == "cuda" else ""


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_every_process_grid_gives_the_one_rank_volume(each_backend, geometry):
    strata = each_backend
    strata(f"simulate -o scan.h5 {SIZE} {GEOMETRIES[geometry]} --photons 1e4")
    recon = f"recon scan.h5 {SIZE} --iterations 12"
    expected = strata.result(recon)
    residual = read("out.h5", "process/residual")
    for ranks, groups in [(2, 1), (3, 1), (5, 1), (4, 2), (3, 3)]:
        volume = strata.result(f"{recon} --view-groups {groups} {joined(strata)}", ranks)
        print(
            f"{geometry} on {strata.backend}, {ranks} ranks, {groups} groups: {error(volume, expected):.1e}"
        )
        assert error(volume, expected) < tolerance(strata)
        np.testing.assert_allclose(read("out.h5", "process/residual"), residual, rtol=tolerance(strata))
        assert ("by NCCL" if strata.backend == "cuda" else "by MPI") in strata.log


@pytest.mark.parametrize("geometry", ["cone", "helical"])
def test_the_operators_alone_do_not_depend_on_ranks(each_backend, geometry):
    strata = each_backend
    strata(f"simulate -o scan.h5 {SIZE} {GEOMETRIES[geometry]}")
    for command in (
        f"project scan.h5 --dataset /phantom/data {GEOMETRIES[geometry]}",
        f"backproject scan.h5 {SIZE}",
    ):
        expected = strata.result(command)
        assert error(strata.result(f"{command} --view-groups 2 --transport mpi", 6), expected) < tolerance(
            strata
        )


def test_simulated_noise_depends_on_the_seed_and_not_on_ranks(strata):
    command = f"simulate {SIZE} --photons 500"
    expected = strata.result(command)
    phantom = read("out.h5", "phantom/data")
    assert np.array_equal(strata.result(command, 3), expected)
    assert np.array_equal(read("out.h5", "phantom/data"), phantom)
    assert not np.array_equal(strata.result(f"{command} --seed 1"), expected)


@pytest.mark.parametrize(
    ("slices", "views", "ranks", "options"),
    [
        (100, 9, 8, ""),
        (3, 20, 4, ""),
        (3, 20, 4, "--view-groups 1"),
        (5, 181, 3, "--view-groups 3"),
        (4, 2, 3, "--view-groups 3"),
    ],
)
def test_uneven_and_empty_shares(strata, slices, views, ranks, options):
    strata(f"simulate -o scan.h5 --size 12 12 {slices} --views {views} --sod 200 --sdd 300 --pixel-size 1")
    expected = strata.result("recon scan.h5 --iterations 4")
    assert error(strata.result(f"recon scan.h5 --iterations 4 {options}", ranks), expected) < 1e-5


def peak_memory(log):
    units = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
    line = next(text for text in log.splitlines() if text.startswith("Peak memory"))
    return [float(amount) * units[unit] for amount, unit in re.findall(r"([\d.]+) (.iB)", line)]


@pytest.mark.parametrize("geometry", ["", "--sod 1200 --sdd 2400 --pixel-size 2"])
def test_each_of_four_ranks_needs_under_half_the_memory_of_one(each_backend, geometry):
    strata = each_backend
    strata(f"simulate -o scan.h5 --size 8 8 8 --detector 384 384 --views 24 {geometry}")
    one, four = (
        peak_memory(strata("recon scan.h5 -o out.h5 --overwrite --iterations 1", ranks)) for ranks in (1, 4)
    )
    print(f"{strata.backend} {geometry}: arrays {four[0] / one[0]:.2f}, resident {four[1] / one[1]:.2f}")
    assert four[0] < one[0] / 2
    assert strata.backend == "cuda" or four[1] < one[1] / 2


def test_bad_data_on_one_rank_stops_all_with_one_message(strata):
    scan = np.ones((6, 12, 8), np.float32)
    scan[2, 9:, 2:6] = np.nan
    write_scan("scan.h5", scan, np.arange(6) * 30)
    strata.refuses("recon scan.h5 -o out.h5", "non-finite", ranks=3)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_rank_that_dies_ends_the_job_and_leaves_no_output(strata, how):
    strata(f"simulate -o scan.h5 {SIZE} {GEOMETRIES['cone']}")
    command = strata.command("recon scan.h5 -o out.h5 --iterations 1000000", ranks=2)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        try:
            next(line for line in job.stdout if line.startswith("Iteration"))
            assert not Path("out.h5").exists()
            subprocess.run(["pkill", f"-{how.value}", "--newest", "--parent", str(job.pid)], check=True)
            assert job.wait(timeout=60) != 0
        finally:
            job.terminate()
    assert [path.name for path in Path().iterdir()] == ["scan.h5"]


def test_ranks_that_share_a_gpu_use_mpi(each_backend):
    each_backend(f"simulate -o scan.h5 {SIZE}")
    command = each_backend.command("recon scan.h5 -o out.h5 --iterations 1", ranks=2)
    log = subprocess.run(
        ["env", "CUDA_VISIBLE_DEVICES=0", *command], capture_output=True, text=True, check=True
    )
    assert "joined by MPI" in log.stdout
