"""`--projector fourier` and `auto`: their volumes, what `auto` takes, and the detectors that they level."""

import subprocess
import sys

import numpy as np
import pytest
from support import (
    GRID,
    PROGRAM,
    ROOT,
    assert_attenuation,
    attributes,
    error,
    noise,
    peak_memory,
    read,
    simulate,
    write_scan,
)

import strata as library

PARALLEL = "--pixel-size 0.5 --center 18.3"
ODD_CONE = "--size 160 160 24 --views 403 --sod 480 --sdd 960 --pixel-size 2 --center 81.3"


def kernel():
    return attributes("out.h5", "process")["kernel"]


@pytest.mark.parametrize(
    "method", ["fbp", "sirt --iterations 40", "os-sart --subsets 30", "cgls", "mlem", "tv", "mbir"]
)
def test_fourier_recovers_the_attenuation(each_backend, method):
    truth = simulate(each_backend, f"{GRID} {PARALLEL}")
    recon = f"recon scan.h5 {GRID} --algorithm {method}"
    volume = each_backend.result(f"{recon} --projector fourier")
    assert kernel() == f"{each_backend.backend}-fourier"
    assert "warning" not in each_backend.log
    assert_attenuation(volume, rel=0.03)
    assert error(volume, truth) < 1.1 * error(each_backend.result(f"{recon} --projector fast"), truth)
    assert method != "mlem" or volume.min() > 0


@pytest.mark.parametrize("voxel", [0.3, 0.8, 2.2])
def test_fourier_converges_for_any_voxel_size_and_a_grid_that_the_detector_overhangs(each_backend, voxel):
    sides = f"{round(17 / voxel)} {round(16 / voxel)} {round(9 / voxel)}"
    simulate(
        each_backend,
        f"--pixel-size 0.5 --detector 61 25 --center 30.01 --views 8 --size {sides} --voxel-size {voxel}",
        "0.02 0 0 0 7 7 4\n",
    )
    recon = (
        f"recon scan.h5 --size {sides} --voxel-size {voxel} --algorithm os-sart --subsets 8 --iterations 30"
    )
    mass = each_backend.result(f"{recon} --projector fourier").sum() * voxel**3
    residuals = read("out.h5", "process/residual")
    assert residuals[-1] < 1.05 * residuals.min() < 0.3
    assert mass == pytest.approx(0.02 * 4 / 3 * np.pi * 7 * 7 * 4, rel=0.03)


def test_mlem_stays_near_the_truth_on_a_noisy_scan(each_backend):
    truth = simulate(
        each_backend, "--size 64 64 4 --voxel-size 0.5 --pixel-size 0.5 --views 90 --photons 1e4"
    )
    recon = "recon scan.h5 --algorithm mlem --subsets 6 --iterations 20 --projector"
    volume = each_backend.result(f"{recon} fourier")
    assert volume.min() > 0
    assert error(volume, truth) < 1.2 * error(each_backend.result(f"{recon} fast"), truth)


@pytest.mark.parametrize("geometry", ["", "--detector-roll 2.5"])
@pytest.mark.parametrize("method", ["fbp", "os-sart --iterations 2"])
def test_fourier_gives_one_volume_on_any_ranks_and_in_blocks(each_backend, method, geometry):
    simulate(each_backend, f"--size 40 37 70 --voxel-size 0.5 {PARALLEL} {geometry} --photons 1e5")
    recon = f"recon scan.h5 --algorithm {method} --projector fourier"
    expected = each_backend.result(recon)
    assert error(each_backend.result(f"{recon} --view-groups 2 {each_backend.transport}", 4), expected) < 1e-5
    limit = 0.8 * peak_memory(each_backend.log)[0]
    assert error(each_backend.result(f"{recon} --memory {limit:.0f}"), expected) < 1e-5
    assert "blocks" in each_backend.log
    assert peak_memory(each_backend.log)[0] <= limit


def test_the_fourier_pair_is_adjoint_in_python(each_backend):
    angles = np.random.default_rng(0).uniform(-200, 400, 23)
    pair = library.Projector(
        (23, 9, 50),
        angles=angles,
        center=21.7,
        size=(31, 44, 7),
        voxel_size=1.3,
        projector="fourier",
        backend=each_backend.backend,
    )
    x, y = noise(pair.volume_shape), noise(pair.scan_shape, 1)
    projected = pair.forward(x).astype(float)
    assert abs(np.vdot(projected, y) - np.vdot(x, pair.back(y).astype(float))) < 1e-5 * np.linalg.norm(
        projected
    )


@pytest.mark.parametrize("roll", [0.4, -20, 88])
def test_a_rolled_parallel_beam_is_levelled(each_backend, roll):
    truth = simulate(
        each_backend, f"{GRID} --pixel-size 0.5 --detector 48 46 --detector-roll {roll} --photons 1e6"
    )
    recon = f"recon scan.h5 {GRID} --iterations 40 --min 0"
    plain = error(each_backend.result(recon), truth)
    assert "interpolated" not in each_backend.log
    volume = each_backend.result(f"{recon} --projector auto")
    assert "interpolated onto rows that lie in the slices" in each_backend.log
    assert kernel().split("-")[1] in ("slicewise", "tensor", "fourier")
    assert error(volume, truth) < 1.05 * plain


def test_the_corners_that_levelling_adds_have_no_weight(strata):
    """The object's end lies on the detector's last row, which the corners would repeat."""
    truth = simulate(strata, "--size 48 48 20 --detector 48 20 --detector-roll 12", "0.02 0 0 2 20 20 9\n")
    recon = "recon scan.h5 --size 48 48 28 --iterations 60"
    plain, levelled = (strata.result(f"{recon} --projector {name}") for name in ("fast", "auto"))
    assert error(levelled[4:-4], truth) < 1.05 * error(plain[4:-4], truth)
    assert np.abs(levelled[-2:]).mean() < 1.5 * np.abs(plain[-2:]).mean() + 1e-4


def test_levelling_keeps_the_corrections_in_any_memory(strata):
    simulate(strata, f"--size 40 37 70 --voxel-size 0.5 {PARALLEL} --detector-roll 3 --photons 1e4")
    recon = "recon scan.h5 --algorithm mbir --iterations 2 --projector fourier --rings all --zingers 0.02"
    expected = strata.result(recon)
    repairs = [line for line in strata.log.splitlines() if "zinger" in line]
    assert error(strata.result(f"{recon} --view-groups 1 --memory 3MiB", 3), expected) < 1e-5
    assert repairs == [line for line in strata.log.splitlines() if "zinger" in line]


@pytest.mark.parametrize("geometry", ["--sod 90 --sdd 200", "--lamino-angle 20", "--helix-pitch 12"])
def test_fourier_refuses_other_beams(strata, geometry):
    simulate(strata, f"--size 16 16 8 {geometry}")
    strata.refuses("recon scan.h5 -o out.h5 --projector fourier", "needs a parallel beam")


@pytest.mark.parametrize(
    ("options", "on_cpu", "on_gpu"),
    [
        ("parallel-2048", "cpu-fourier", "cuda-fourier"),
        ("parallel-2048 --algorithm cgls", "cpu-fourier", "cuda-fourier"),
        ("parallel-2048 --detector-roll 0.1", "cpu-fourier", "cuda-fourier"),
        ("parallel-2048 --views 16", "cpu-slicewise", "cuda-tensor"),
        ("parallel-2048 --voxel-size 2", "cpu-slicewise", "cuda-tensor"),
        ("cone-1024", "cpu-general", "cuda-symmetric"),
        ("cone-odd", "cpu-general", "cuda-turned"),
        ("cone-tilted", "cpu-general", "cuda-turned"),
        ("cone-odd --algorithm cgls", "cpu-matched", "cuda-matched"),
        ("cone-odd --precision full", "cpu-general", "cuda-full"),
        ("cone-odd --views 501", "cpu-general", "cuda-upright"),
        ("cone-odd --angles 0:140", "cpu-general", "cuda-upright"),
        ("cone-odd --helix-pitch 100", "cpu-general", "cuda-upright"),
    ],
)
def test_auto_takes_the_fastest_sound_model(strata, options, on_cpu, on_gpu):
    plan = f"plan --problem {options} --projector auto --memory 70GiB --backend"
    assert strata.report(f"{plan} cpu")["kernel"] == on_cpu
    if "no CUDA" not in strata.attempt(f"{plan} cuda").stderr:
        assert strata.report(f"{plan} cuda")["kernel"] == on_gpu


def test_auto_leaves_a_model_that_does_not_fit(strata):
    plan = "plan --problem parallel-2048 --projector auto --memory 60MiB"
    assert strata.report(plan)["kernel"] == "cpu-slicewise"


def test_the_log_names_the_choice_and_says_when_it_would_help(strata):
    write_scan("scan.h5", np.ones((400, 16, 400), np.float32), np.arange(400) * 0.45)
    recon = "recon scan.h5 --center 199.5 --self-check off --iterations 1"
    strata.result(recon)
    assert kernel() == "cpu-slicewise"
    assert "--projector auto would solve this about" in strata.log
    strata.result(f"{recon} --projector auto")
    assert "cpu-fourier, the fastest here (--projector auto)" in strata.log
    assert "would solve" not in strata.log
    strata.result(f"{recon} --use-views ::40")
    assert "would solve" not in strata.log


def test_auto_is_as_near_the_truth_as_fast(tmp_path):
    script = [sys.executable, ROOT / "benchmarks/projector_accuracy.py", "--strata", PROGRAM, "parallel"]
    options = ["--size", "192", "--phantoms", "shepp-logan", "--methods", "sirt --iterations 20", "fbp"]
    assert (
        subprocess.run([*script, *options], check=True, capture_output=True, text=True).stdout.count("times")
        == 4
    )


@pytest.mark.parametrize("geometry", ["", "--detector-roll 2 --angles=30:-330"])
def test_an_odd_number_of_cone_views_is_turned(cuda, geometry):
    cuda(f"simulate -o scan.h5 {ODD_CONE} {geometry}")
    truth = read("scan.h5", "phantom/data")
    recon = "recon scan.h5 --size 160 160 24 --iterations 60"
    plain = error(cuda.result(recon), truth)
    volume = cuda.result(f"{recon} --projector auto")
    assert kernel() == "cuda-turned"
    assert error(volume, truth) < 1.05 * plain
    shared = cuda.result(f"{recon} --projector auto --view-groups 1 --transport nccl", 2)
    assert kernel() == "cuda-turned"
    assert error(shared, volume) < 2e-3
