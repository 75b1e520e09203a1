"""Sweeps of any numeric option. Those of the centre are tested with the search for the axis."""

import json

import numpy as np
import pytest
from matplotlib.image import imread
from moving_scans import Instrument, full_turn, grains, take_scan
from support import PROGRAM

SWEEP = "center scan.h5 -o sheet.png --overwrite"


def scan_of(kind="whole", **orbit):
    instrument = Instrument(full_turn(120), orbit=orbit)
    take_scan(PROGRAM, instrument, grains(kind, 64), np.zeros((120, 4)))
    return instrument


@pytest.mark.parametrize(
    ("kind", "key", "value", "values"),
    [
        ("whole", "center", 33, "31:35"),
        ("whole", "detector_roll", 4, "-4:12:4"),
        ("plate", "lamino_angle", 30, "14,22,30,38,46 --slice 35"),
    ],
)
def test_the_true_value_is_the_sharpest(each_backend, kind, key, value, values):
    options = scan_of(kind, **{key: value}).options(**{key: None})
    found = each_backend.report(f"{SWEEP} {options} --sweep {key}={values}")
    assert found["option"] == key.replace("_", "-")
    assert found["sweep"][np.argmax(found["sharpness"])] == value


@pytest.mark.parametrize(
    ("options", "key", "values", "as_flag", "ranks"),
    [
        ("--algorithm fbp --energy 20 --distance 50 --pixel-size 0.002", "paganin", (3, 300), "{}", 2),
        ("--algorithm fbp --rings sorting", "ring-width", (3, 21), "{}", 1),
        ("--algorithm fbp", "beam-hardening", (0, 3), "1,{}", 1),
        ("--algorithm tv --iterations 4 --pad 3", "tv-strength", (0.1, 30), "{}", 2),
        ("--algorithm cgls", "iterations", (1, 6), "{}", 1),
    ],
)
def test_each_tile_is_what_a_run_with_that_value_gives(strata, options, key, values, as_flag, ranks):
    scan_of()
    options += " --center 31.5"
    log = strata(f"{SWEEP} {options} --slice 30 --sweep {key}={values[0]},{values[1]} --json", ranks)
    assert json.loads(next(line for line in log.splitlines() if line.startswith("{")))["sweep"] == list(
        values
    )
    sheet = imread("sheet.png")
    tiles = [sheet[44:556:8, left : left + 512 : 8][::-1] for left in (0, 520)]
    assert (sheet[:44, 350:512] == 1).any()  # the option's name and the score
    for number, value in enumerate(values):
        image = strata.result(f"recon scan.h5 {options} --{key} {as_flag.format(value)} --slices 30:31")[0]
        likeness = [np.corrcoef(tile.ravel(), image.ravel())[0, 1] for tile in tiles]
        assert np.argmax(likeness) == number
        assert likeness[number] > 0.85  # all tiles have the grey scale of one


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ("colour=1:3", "Give an option of the groups"),
        ("voxel-size=1:3", "Give an option of the groups"),
        ("rings=1:3", "not one number"),
        ("tv-strength=1:3", "does not use --tv-strength"),
        ("ring-width=3:5 --rings all", "an odd number"),
        ("lamino-angle=80,85,95", "between -90 and 90"),
        ("detector-roll=", "--sweep"),
        ("detector-roll=3:1", "rising"),
    ],
)
def test_a_bad_sweep_is_refused(strata, sweep, cause):
    scan_of()
    strata.refuses(f"{SWEEP} --center 31.5 --sweep {sweep}", cause)
