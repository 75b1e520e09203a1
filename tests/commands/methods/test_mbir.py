"""Regularised least squares by the preconditioned primal-dual method."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize
from support import GEOMETRIES, GRID, assert_attenuation, error, peak_memory, read, simulate

import strata as library

MBIR = f"recon scan.h5 {GRID} --algorithm mbir"
CONE = f"{GEOMETRIES['cone']} --detector 44 34"


def iterations():
    return len(read("out.h5", "process/residual"))


@pytest.mark.parametrize(
    "geometry",
    [
        f"{CONE} --angles 0:215",
        f"{CONE} --detector-roll 90",
        GEOMETRIES["helical"],
        f"--pixel-size 0.5 {GEOMETRIES['laminography']}",
        "--pixel-size 0.5 --angles 0:360 --views 81 --detector 26 29 --center 5.2",
    ],
    ids=["short scan", "sideways", "helix", "laminography", "offset axis"],
)
def test_converges_by_itself_in_any_geometry(each_backend, geometry):
    truth = simulate(each_backend, f"{GRID} {geometry} --photons 1e5")
    volume = each_backend.result(f"{MBIR} --min 0")
    assert "more would change nothing" in each_backend.log
    assert iterations() < 150
    assert_attenuation(volume, rel=0.06)
    assert error(volume, truth) < 0.2


def test_it_reaches_the_minimum_that_scipy_finds(strata):
    """The objective is written out here from the manual, with the weight and the threshold in the log."""
    strata("simulate -o scan.h5 --size 20 20 20 --detector 20 3 --views 14 --photons 2e3")
    scan = library.load_scan("scan.h5")
    pair = library.Projector(scan.projections.shape, projector="matched", backend="cpu", **scan.geometry)
    volume = strata.result("recon scan.h5 --algorithm mbir --projector matched --min 0 --statistical-weights")
    strength, threshold = map(
        float, re.search(r"weight ([\d.e+-]+).*threshold ([\d.e+-]+)", strata.log).groups()
    )
    weights = np.exp(-np.clip(scan.projections, 0, 7))

    def objective(flat):
        x = flat.reshape(volume.shape)
        residual = pair.forward(x.astype(np.float32)) - scan.projections.astype(float)
        steps = np.stack([np.diff(x, axis=axis, append=x.take([-1], axis)) for axis in range(3)])
        size = np.linalg.norm(steps, axis=0)
        penalty = np.where(size < threshold, size**2 / (2 * threshold), size - threshold / 2)
        pull = steps / np.maximum(size, threshold)
        gradient = pair.back((weights * residual).astype(np.float32)).astype(float)
        gradient -= strength * sum(np.diff(pull[axis], axis=axis, prepend=0) for axis in range(3))
        return (weights * residual**2).sum() / 2 + strength * penalty.sum(), gradient.ravel()

    limits = {"maxiter": 500, "ftol": 0, "gtol": 0}
    best = minimize(
        objective, np.zeros(volume.size), jac=True, bounds=[(0, None)] * volume.size, options=limits
    )
    assert error(volume.ravel(), best.x) < 0.015
    assert objective(volume.ravel().astype(float))[0] == pytest.approx(best.fun, rel=0.01)


def test_it_reaches_the_error_of_tv_in_half_the_iterations(each_backend):
    each_backend("simulate -o scan.h5 --size 128 128 128 --detector 128 4 --views 40 --photons 1e4")
    truth = read("scan.h5", "phantom/data")[62:66]
    reference = error(each_backend.result("recon scan.h5 --algorithm tv --min 0"), truth)
    steps = iterations()
    volume = each_backend.result("recon scan.h5 --algorithm mbir --prior tv --min 0 --projector fourier")
    assert error(volume, truth) < 1.02 * reference
    assert iterations() < steps / 2


def test_huber_leaves_no_flat_patches(strata):
    strata("simulate -o scan.h5 --size 64 64 64 --detector 64 1 --views 60 --photons 1e3")

    def flat_share(prior):
        inside = strata.result(f"recon scan.h5 --algorithm mbir --prior {prior}")[0, 18:46, 22:42]
        return np.mean(np.abs(np.diff(inside)) < 1e-3 * inside.mean())

    assert flat_share("tv") > 2 * flat_share("huber")


def test_clustered_views_do_not_make_it_diverge(each_backend):
    np.savetxt("angles.txt", np.r_[np.linspace(0, 179, 12), np.linspace(40, 41, 70)])
    truth = simulate(each_backend, f"{GRID} --pixel-size 0.5 --angles angles.txt --photons 1e5")
    assert error(each_backend.result(f"{MBIR} --min 0"), truth) < 0.2


@pytest.mark.parametrize("geometry", [CONE, GEOMETRIES["helical"], "--pixel-size 0.5 --center 18.3"])
def test_any_ranks_streaming_and_resuming_give_one_volume(each_backend, geometry):
    simulate(each_backend, f"{GRID} {geometry} --photons 1e5")
    recon = f"{MBIR} --min 0 --projector fast --iterations"
    expected, residual = each_backend.result(f"{recon} 6"), read("out.h5", "process/residual")
    each_backend.result(f"{recon} 4 --checkpoint-every 3 --view-groups 2 {each_backend.transport}", 4)
    assert (
        error(each_backend.result(f"{recon} 6 --resume --view-groups 1", 3), expected)
        < each_backend.tolerance
    )
    assert read("out.h5", "process/resumed_from") == 3
    np.testing.assert_allclose(read("out.h5", "process/residual"), residual, rtol=10 * each_backend.tolerance)
    assert error(each_backend.result(f"{recon} 6 --memory 300KiB"), expected) < each_backend.tolerance
    assert "streaming" in each_backend.log
    assert peak_memory(each_backend.log)[0] <= 300 * 1024


def test_a_damaged_dual_in_a_checkpoint_is_refused(strata):
    truth = simulate(strata, f"{GRID} {CONE}")
    strata.result(f"{MBIR} --iterations 3 --checkpoint-every 2 --checkpoint saved")
    damaged = bytearray(Path("saved").read_bytes())
    damaged[64 + 5 * truth.nbytes + 4000] ^= 1
    Path("saved").write_bytes(damaged)
    strata.refuses(f"{MBIR} -o other.h5 --resume --checkpoint saved", "dual fails its checksum")


def test_an_empty_scan_and_a_start_are_handled(strata):
    simulate(strata, f"{GRID} {CONE}", "0 0 0 0 1 1 1\n")
    assert not strata.result(MBIR).any()
    simulate(strata, f"{GRID} {CONE} --photons 1e5")
    expected = strata.result(f"{MBIR} --min 0")
    assert error(strata.result(f"{MBIR} --min 0 --start fbp"), expected) < 0.02


def test_its_defaults_predict_the_views_left_out_of_a_real_scan(each_backend, data):
    scan = library.load_scan(data / "scans/diamond_rows82-97.nxs", center=85.85, rows=slice(4, 12))
    angles, used = np.asarray(scan.geometry["angles"]), np.arange(len(scan.projections)) % 3 == 0
    common = {**scan.geometry, "backend": each_backend.backend}
    others = library.Projector(scan.projections[~used].shape, **common | {"angles": angles[~used]})

    def miss(**options):
        options |= {"angles": angles[used], "size": others.volume_shape[::-1], "self_check": "off"}
        volume = library.reconstruct(scan.projections[used], **common | options)
        return error(others.forward(volume), scan.projections[~used])

    assert miss(algorithm="mbir", min=0) < min(miss(algorithm="sirt", min=0), 0.6 * miss(algorithm="fbp"))
