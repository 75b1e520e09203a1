"""Beam hardening and metal, in scans of a tube's spectrum that are made here from exact path lengths."""

import re

import numpy as np
import pytest
from moving_scans import rms
from support import error, radii, read, simulate, stored_settings, write_scan

# Each energy's share of the beam, and the materials' attenuations relative to that of the last.
SHARES = np.array([0.3, 0.3, 0.25, 0.15])
PLASTIC = np.array([4.2, 2.0, 1.3, 1.0])
SOFT_PLASTIC = np.array([10, 3.6, 1.6, 1.0])
DENSE = np.array([12, 4.5, 1.8, 1.0])

PARALLEL = "--size 128 128 6 --views 200"
CONE = "--size 128 128 6 --views 300 --sod 400 --sdd 800 --pixel-size 2"
CYLINDER = "1 0 0 0 50 50 900\n"
PINS = "1 -18 6 0 3.5 3.5 900\n1 20 -4 0 3 3 900\n"


def polychromatic(strata, options, materials, photons=1e6, spectrum=slice(None)):
    """Writes scan.h5 from pairs of a phantom and its attenuations, and returns the command for it."""
    total = 0
    for phantom, attenuations in materials:
        simulate(strata, options, phantom)
        total = total + read("scan.h5")[..., None] * attenuations[spectrum]
    transmission = np.exp(-total) @ SHARES[spectrum] / SHARES[spectrum].sum()
    counts = np.random.default_rng(0).poisson(photons * transmission).astype("f4")
    write_scan(
        "scan.h5", counts, read("scan.h5", "exchange/theta"), np.full((1, *counts.shape[1:]), photons, "f4")
    )
    return "recon scan.h5 --center 63.5 " + re.sub(r"--views \d+", "", options)


def cupping(volume):
    image, radius = volume[3], radii(volume)
    return 1 - image[radius < 8].mean() / image[(radius > 44) & (radius < 47.5)].mean()


@pytest.mark.parametrize("options", [PARALLEL, CONE])
@pytest.mark.parametrize("photons", [1e4, 1e6])
def test_a_cylinder_that_cups_by_a_quarter_ends_flat(each_backend, options, photons):
    line = (
        polychromatic(each_backend, options, [(CYLINDER, 0.016 * SOFT_PLASTIC)], photons) + " --algorithm fbp"
    )
    before = cupping(each_backend.result(line))
    volume = each_backend.result(f"{line} --beam-hardening auto")
    print(f"{before:.3f} to {cupping(volume):.3f}")
    assert before > 0.25
    assert abs(cupping(volume)) < 0.03
    stored = stored_settings()["beam-hardening"]
    assert (
        error(each_backend.result(f"{line} --beam-hardening {stored}", ranks=2), volume)
        < each_backend.tolerance
    )


def test_a_part_with_holes_ends_flat(strata):
    part = "1 4 -3 0 52 34 900 25\n-1 -15 -12 0 9 9 900\n-1 25 8 0 6 12 900\n"
    inside = simulate(strata, PARALLEL, part)[3] > 0.99
    inside &= np.roll(inside, 2, 0) & np.roll(inside, -2, 0) & np.roll(inside, 2, 1) & np.roll(inside, -2, 1)
    line = polychromatic(strata, PARALLEL, [(part, 0.016 * PLASTIC)]) + " --algorithm fbp"
    before, after = (strata.result(f"{line} --beam-hardening {how}")[3][inside] for how in ("none", "auto"))
    assert after.std() / after.mean() < before.std() / before.mean() / 3


@pytest.mark.parametrize("spectrum", [slice(None), slice(2, 3)], ids=["tube", "one energy"])
@pytest.mark.parametrize(
    ("second", "attenuations"),
    [
        ("1 0 0 0 50 50 900\n-1 0 0 0 42 42 900\n", 0.006 * DENSE),
        ("1 0 0 0 50 50 900\n-1 0 0 0 30 30 900\n", 0.001 * PLASTIC),
        ("1 0 0 0 22 22 900\n", 0.006 * DENSE),
        ("1 20 5 0 12 12 900\n1 -22 -8 0 9 9 900\n", 0.01 * DENSE),
    ],
    ids=["shell", "faint shell", "core", "inserts"],
)
def test_two_materials_get_no_worse(strata, second, attenuations, spectrum):
    first, more = simulate(strata, PARALLEL, CYLINDER)[3], simulate(strata, PARALLEL, second)[3]
    is_pure = np.all(
        [np.roll(one, step, axis) == one for one in (first, more) for axis in (0, 1) for step in (-2, 2)], 0
    )
    regions = [is_pure & (first > 0.5) & test for test in (more < 0.5, more > 0.5)]
    line = polychromatic(
        strata, PARALLEL, [(CYLINDER, 0.008 * PLASTIC), (second, attenuations)], spectrum=spectrum
    )

    def unevenness(how):
        image = strata.result(f"{line} --algorithm fbp --beam-hardening {how}")[3]
        return rms(np.concatenate([image[region] / image[region].mean() - 1 for region in regions]))

    before, after = unevenness("none"), unevenness("auto")
    print(f"{before:.4f} to {after:.4f}")
    assert after <= 1.02 * before
    assert spectrum == slice(None) or "Left out    a correction of beam hardening" in strata.log


def test_truncation_is_not_taken_for_hardening(strata):
    simulate(strata, f"{PARALLEL} --photons 1e5", "0.01 5 0 0 90 90 900\n")
    strata.result("recon scan.h5 --algorithm fbp --beam-hardening auto")
    assert "the object is wider than the field" in strata.log


@pytest.mark.parametrize(
    ("options", "method"), [(PARALLEL, "fbp"), (CONE, "fbp"), (PARALLEL, "os-sart --iterations 8")]
)
def test_the_streaks_of_metal_fall_at_least_threefold(each_backend, options, method):
    body = [(CYLINDER + "0.3 0 25 0 12 8 900\n", 0.002 * PLASTIC)]
    metal = simulate(each_backend, options, PINS)[3] > 0.5
    near = np.any(
        [np.roll(metal, (down, across), (0, 1)) for down in range(-3, 4) for across in range(-3, 4)], 0
    )
    away = ~near & (radii(metal) < 48)
    clean = each_backend.result(f"{polychromatic(each_backend, options, body)} --algorithm {method}")[3]
    line = f"{polychromatic(each_backend, options, [*body, (PINS, 0.12 * DENSE)])} --algorithm {method}"
    before = each_backend.result(line)[3]
    after = each_backend.result(f"{line} --metal auto")
    print(f"streaks fall {rms((before - clean)[away]) / rms((after[3] - clean)[away]):.1f} times")
    assert rms((after[3] - clean)[away]) < rms((before - clean)[away]) / 3
    assert after[3][metal].mean() == pytest.approx(before[metal].mean(), rel=0.15)

    threshold = stored_settings()["metal"]
    for ranks, split in ((3, "--view-groups 1"), (2, "--view-groups 2")):
        assert (
            error(each_backend.result(f"{line} --metal {threshold} {split}", ranks), after)
            < 10 * each_backend.tolerance
        )
    if method == "fbp":
        assert (
            error(each_backend.result(f"{line} --metal auto --slices 2:4"), after[2:4])
            < 10 * each_backend.tolerance
        )


def test_a_scan_without_metal_is_left_alone(strata):
    simulate(strata, "--size 64 64 64 --photons 1e4", "0.02 0 0 0 25 22 20\n0.02 5 5 5 6 6 6\n")
    line = "recon scan.h5 --algorithm fbp"
    assert np.array_equal(strata.result(line), strata.result(f"{line} --metal auto"))
    assert re.search("^Metal +none is found", strata.log, re.MULTILINE)
