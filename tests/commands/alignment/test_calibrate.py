"""Finding the constants of the instrument, on scans made of exact line integrals in the true geometry."""

import h5py
import numpy as np
import pytest
from moving_scans import Instrument, full_turn, grains, half_turn, take_scan, tilt_range
from support import PROGRAM, error, read, simulate

CONE = {"center": 25.8, "center_row": 20.4, "detector_roll": 1.5, "detector_slant": 4}
HELIX = {"center": 21.3, "detector_roll": 1.5, "helix_pitch": 24}


def still_scan(instrument, kind):
    poses = np.zeros((len(instrument.angles), 4))
    return take_scan(PROGRAM, instrument, grains(kind, instrument.size), poses, side=instrument.size)


def assert_honest(instrument, key, value, uncertainty):
    truth = instrument.numbers.get(key, (instrument.size - 1) / 2 if key == "center_row" else 0)
    assert np.isnan(value) or abs(value - truth) < 3.5 * uncertainty, key


@pytest.mark.parametrize(
    ("instrument", "kind", "stated", "widest"),
    [
        (
            Instrument(full_turn(48), 48, True, CONE),
            "whole",
            dict.fromkeys(CONE),
            {"center": 0.03, "center_row": 0.5, "detector_roll": 0.1, "detector_slant": 0.8},
        ),
        (
            Instrument(np.arange(60) * 12.0, 39, True, HELIX),
            "rod",
            {"center": None, "detector_roll": None},
            {"center": 0.05, "detector_roll": 0.1},
        ),
        (
            Instrument(full_turn(48), 48, orbit={"center": 21.8, "lamino_angle": 32}),
            "plate",
            {"center": None, "lamino_angle": 30},
            {"center": 0.03, "lamino_angle": 0.4},
        ),
    ],
    ids=["cone", "helix", "laminography"],
)
def test_the_volume_is_as_good_as_with_the_true_geometry(each_backend, instrument, kind, stated, widest):
    truth = still_scan(instrument, kind)
    size = instrument.size
    line = (
        f"recon scan.h5 --algorithm os-sart --min 0 --iterations 4 --size {size} {size} {size} --voxel-size 1"
    )
    best = error(each_backend.result(f"{line} {instrument.options()}"), truth)
    assert (
        error(each_backend.result(f"{line} {instrument.options(**stated)} --calibrate"), truth) < 1.1 * best
    )
    assert "left alone: the overall scale" in each_backend.log and "warning" not in each_backend.log
    with h5py.File("out.h5") as file:
        constants = {key: pair for key, pair in file["process/alignment"].items() if key != "slices"}
        for key, (value, uncertainty) in constants.items():
            assert_honest(instrument, key, value, uncertainty)
            assert uncertainty < widest.get(key, np.inf)
        assert {key for key, pair in constants.items() if pair.attrs["applied"]} == set(widest)


@pytest.mark.parametrize(
    ("instrument", "tolerances"),
    [
        (Instrument(tilt_range(44), orbit={"center": 34.8, "detector_roll": -38}), (0.5, 1.5)),
        (Instrument(full_turn(12), 64, True, {"center": 33.8, "detector_roll": 1}), (0.05, 0.2)),
        (Instrument(full_turn(60), orbit={"center": 12.3, "detector_roll": 0}), (0.1, 0.3)),
    ],
    ids=["short arc", "few views", "offset axis"],
)
def test_it_works_where_the_plain_search_is_weak(strata, instrument, tolerances):
    still_scan(instrument, "whole")
    options = instrument.options(center=None, detector_roll=None)
    constants = strata.report(f"align scan.h5 -o geometry.toml --calibrate {options}")["constants"]
    for key, tolerance in zip(("center", "detector_roll"), tolerances, strict=True):
        assert constants[key]["value"] == pytest.approx(instrument.orbit[key], abs=tolerance)
    for key, found in constants.items():
        assert_honest(instrument, key, found["value"] or np.nan, found["uncertainty"])


def test_a_ball_on_the_axis_does_not_determine_a_roll(strata):
    instrument = Instrument(half_turn(30), 48)
    take_scan(PROGRAM, instrument, "0.05 0 0 0 12 12 12\n", np.zeros((30, 4)))
    found = strata.report(f"align scan.h5 -o geometry.toml --calibrate {instrument.options()}")
    roll = found["constants"]["detector_roll"]
    assert roll["value"] is None or roll["uncertainty"] > 2
    assert not found["applied"]


def test_a_slanted_scan_keeps_its_orbit_and_gives_older_releases_its_vectors(strata):
    instrument = Instrument(full_turn(8), 16, True, {"detector_slant": 7, "detector_roll": 2, "center": 6})
    simulate(strata, f"--size 16 16 16 --angles 0:315 --views 8 {instrument.options()}")
    assert np.allclose(read("scan.h5", "geometry/vectors"), instrument.vectors(np.zeros((8, 4))))
    assert strata.report("inspect scan.h5")["detector_slant"] == 7
    with h5py.File("scan.h5") as file:
        assert "theta" not in file["exchange"]
    strata.refuses("recon scan.h5 -o out.h5 --detector-slant 80", "from -60 to 60")
