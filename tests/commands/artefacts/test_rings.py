"""The fitted removal of stripes. benchmarks/rings.py compares it with Algotom."""

import numpy as np
import pytest
from striped_scans import (
    ANGLES,
    CENTER,
    KINDS,
    OBJECTS,
    WOOD_OPTIONS,
    line_integrals,
    noisy,
    rings_beside_wood,
    slice_errors,
    with_stripes,
)
from support import error, write_scan

# The most that may be left of each kind's error.
LEFT = {"dense": 0.35, "faint": 0.65, "sparse": 0.25, "partial": 0.75, "drifting": 0.6, "non-linear": 0.45}


def slices_of(strata, sinograms, options="", angles=ANGLES, center=CENTER, ranks=1):
    write_scan("scan.h5", np.stack(sinograms, axis=1).astype("f4"), angles)
    return strata.result(f"recon scan.h5 --algorithm fbp --center {center} --self-check off {options}", ranks)


@pytest.mark.parametrize("name", OBJECTS)
def test_each_kind_of_stripe_fades_and_the_object_stays(each_backend, name):
    sinograms = [with_stripes(noisy(name), kind) for kind in KINDS]
    plain = slices_of(each_backend, sinograms)
    before = dict(zip(KINDS, slice_errors(plain, plain[0]), strict=True))
    after = dict(
        zip(KINDS, slice_errors(slices_of(each_backend, sinograms, "--rings all"), plain[0]), strict=True)
    )
    print({kind: f"{before[kind]:.4f} to {after[kind]:.4f}" for kind in KINDS})
    assert after["none"] < 0.005
    for kind, share in LEFT.items():
        # Stripes on the tube's walls are spared with them.
        assert after[kind] < max(share, 0.6 if name == "tube" else 0) * before[kind], kind


@pytest.mark.parametrize(
    "option", ["--algorithm fbp --rings all", "--algorithm fbp --rings fitted", "--auto"]
)
def test_a_quarter_at_most_remains_of_the_rings_beside_the_wood(each_backend, data, option):
    line = f"recon {data}/scans/wood_sinogram.tif {WOOD_OPTIONS}"
    before = each_backend.result(f"{line} --algorithm fbp")[0]
    after = each_backend.result(f"{line} {option}")[0]
    print(f"{rings_beside_wood(after) / rings_beside_wood(before):.3f} remain")
    assert rings_beside_wood(after) < 0.22 * rings_beside_wood(before)


@pytest.mark.parametrize("offset", [0, 0.7, 2, 6])
@pytest.mark.parametrize("columns", [64, 200])
def test_a_sharp_cylinder_near_the_axis_is_no_stripe(strata, columns, offset):
    center, angles = columns / 2 - 0.8, np.arange(90) * 2.0
    shapes = [
        [(2 / columns, offset, offset / 2, share * columns, share * columns, 0)] for share in (0.14, 0.3)
    ]
    sinograms = [line_integrals(shape, angles, columns, center) for shape in shapes]
    before, after = (
        slices_of(strata, sinograms, f"--rings {how}", angles, center) for how in ("none", "all")
    )
    print(f"changed by {error(after, before):.4f}")
    assert error(after, before) < 0.005


def test_a_tube_is_spared_on_a_rolled_detector_that_is_cropped_and_binned(strata):
    roll, rows = 3, 40
    centers = CENTER + np.tan(np.radians(roll)) * (np.arange(rows) - (rows - 1) / 2)
    tube = OBJECTS["tube"][:4]
    write_scan(
        "scan.h5",
        np.stack([line_integrals(tube, ANGLES[::8], center=one) for one in centers], 1),
        ANGLES[::8],
    )
    line = f"preprocess scan.h5 --center {CENTER} --detector-roll {roll} --rows 4: --columns 10: --bin 2"
    assert error(strata.result(f"{line} --rings all"), strata.result(line)) < 0.003


def test_a_wide_stripe_goes_among_many_narrow_ones(strata):
    clean = noisy("head")
    striped = with_stripes(clean, "faint")
    striped[:, 250:266] += 0.15
    plain = slices_of(strata, [clean, striped])
    assert (
        slice_errors(slices_of(strata, [striped], "--rings all"), plain[0])
        < slice_errors(plain[1:], plain[0]) / 3
    )


@pytest.mark.parametrize("shape", [(3, 2, 40), (5, 1, 7), (30, 2, 9), (50, 1, 131)])
def test_any_shape_gives_finite_values(each_backend, shape):
    for scan in (np.zeros(shape, "f4"), 1e6 * np.random.default_rng(0).random(shape, "f4")):
        write_scan("scan.h5", scan, np.linspace(0, 170, shape[0]))
        line = f"recon scan.h5 --algorithm fbp --center {shape[2] // 2} --rings all --self-check off"
        assert np.isfinite(each_backend.result(line)).all()
