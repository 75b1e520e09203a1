"""Joining height steps. They are reconstructed from exact scans of one phantom at several heights."""

from pathlib import Path

import numpy as np
import pytest
from support import attributes, error, noise, peak_memory, read, simulate, write_volume

SIDE, STEP, PITCH = 48, 48, 28
TALL = STEP + 2 * PITCH


def phantom(height, across=0.0):
    """A rod of grains, as seen from that height."""
    random = np.random.default_rng(0)
    lines = [[0.004, 0, 0, 0, 19, 17, 200, 0]]
    for _ in range(70):
        place = random.uniform(-1, 1, 3) * [10, 10, 60]
        lines.append([random.uniform(0.004, 0.012), *place, *random.uniform(2, 5, 3), random.uniform(0, 180)])
    return "\n".join(
        " ".join(map(str, np.subtract(line, [0, across, 0, height, 0, 0, 0, 0]))) for line in lines
    )


def reconstruct(strata, name, slices, height, options="", across=0.0):
    simulate(strata, f"--size {SIDE} {SIDE} {slices} --voxel-size 1 {options}", phantom(height, across))
    strata(f"recon scan.h5 -o {name} --algorithm fbp --size {SIDE} {SIDE} {slices} --voxel-size 1")


def steps(strata, options="", wobble=(0, 0, 0)):
    for number, (name, more) in enumerate(zip(("low.h5", "mid.h5", "top.h5"), wobble, strict=True)):
        reconstruct(
            strata,
            name,
            STEP,
            (number - 1) * PITCH + more,
            f"{options} --seed {number}" if "photons" in options else options,
        )
    reconstruct(strata, "tall.h5", TALL, 0)
    return read("tall.h5")


def slice_errors(volume, expected):
    return np.linalg.norm(volume - expected, axis=(1, 2)) / np.linalg.norm(expected, axis=(1, 2))


def test_offsets_that_are_three_voxels_wrong_give_the_tall_scan(strata):
    tall = steps(strata)
    line = "stitch low.h5 mid.h5 top.h5"
    for places, ranks in (
        (f"--offsets 0,{PITCH + 3},{2 * PITCH - 3}", 1),
        (f"--overlap {STEP - PITCH + 3}", 3),
    ):
        volume = strata.result(f"{line} {places}", ranks)
        assert slice_errors(volume, tall).max() < 1e-4
        assert read("out.h5", "process/offsets").tolist() == [[0, 0, 0], [0, 0, PITCH], [0, 0, 2 * PITCH]]
    assert attributes("out.h5")["origin"].tolist() == [0, 0, PITCH]
    Path("again.toml").write_bytes(read("out.h5", "process/settings"))
    assert np.array_equal(strata.result("stitch --config again.toml"), volume)
    assert (
        error(strata.result(f"stitch top.h5 low.h5 mid.h5 --offsets 0,-{2 * PITCH + 2},-{PITCH}"), tall)
        < 1e-4
    )
    trusted = strata.result(f"{line} --offsets {PITCH + 3},{2 * PITCH} --search 0")
    assert error(trusted, tall) > 0.1


@pytest.mark.parametrize("options", ["--photons 3e4", "--sod 300 --sdd 600 --pixel-size 2 --views 90"])
def test_noisy_and_cone_beam_steps_between_the_voxels(strata, options):
    tall = steps(strata, options, (0, 0.4, -0.3))
    volume = strata.result(f"stitch low.h5 mid.h5 top.h5 --offsets {PITCH - 3},{2 * PITCH + 3}")
    found = read("out.h5", "process/offsets")
    assert abs(found - [[0, 0, 0], [0, 0, PITCH + 0.4], [0, 0, 2 * PITCH - 0.3]]).max() < 0.15
    # The overlaps are no further from the tall scan than the slices that one step gives alone.
    overlaps, alone = (
        np.r_[PITCH:STEP, 2 * PITCH : PITCH + STEP],
        np.r_[8:PITCH, STEP : 2 * PITCH, PITCH + STEP : TALL - 8],
    )
    assert error(volume[overlaps], tall[overlaps]) < 1.2 * error(volume[alone], tall[alone])


def test_origins_place_the_steps_and_a_sideways_slip_is_found(strata):
    whole = noise((60, 230, 250)).cumsum(0).astype("f4")
    grid = {"voxel_size": 0.5, "length_units": "mm"}
    write_volume("a.h5", whole[:40, 5:225, 5:245], origin=[0, 0, 10], **grid)
    write_volume("b.h5", whole[22:, 7:227, 2:242], origin=[0, 0, 10 + 0.5 * (21 - 2)], **grid)
    strata("filter b.h5 -o b.zarr --compress blosc")
    strata("stitch b.zarr a.h5 -o tall.tif", 2)
    volume = strata.result("filter tall.tif")
    assert error(volume[:, :218, 3:], whole[:, 7:225, 5:242]) < 1e-6
    assert "(-3.00, 2.00, 2.00)" in strata("stitch a.h5 b.h5 -o other.h5")


def test_levels_of_grey_fade_without_a_seam_and_a_blank_overlap_keeps_its_place(strata):
    write_volume("a.h5", np.full((40, 9, 9), 1, "f4"))
    write_volume("b.h5", np.full((40, 9, 9), 2, "f4"))
    profile = strata.result("stitch a.h5 b.h5 --overlap 20")[:, 4, 4]
    assert "stays at its stated place" in strata.log
    assert (len(profile), profile[22], profile[-23]) == (60, pytest.approx(1), pytest.approx(2))
    assert np.diff(profile).min() >= 0 and np.diff(profile).max() < 0.13


def test_memory_does_not_grow_with_the_height(strata):
    def resident(slices):
        whole = noise((2 * slices - 20, 128, 128))
        write_volume("a.h5", whole[:slices])
        write_volume("b.h5", whole[-slices:])
        assert error(strata.result("stitch a.h5 b.h5 --overlap 22"), whole) < 1e-6
        return peak_memory(strata.log)[1]

    assert resident(600) - resident(60) < 8e6  # one such volume has 39 MB


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.h5 -o out.h5", "two or more"),
        ("a.h5 b.h5 -o out.h5", "--offsets or --overlap"),
        ("a.h5 b.h5 -o out.h5 --offsets 0,9,18", "3 numbers for 2 volumes"),
        ("a.h5 b.h5 -o out.h5 --offsets 25", "gap of 5 slices"),
        ("a.h5 b.h5 -o out.h5 --overlap 20", "within the other"),
        ("a.h5 b.h5 -o out.h5 --overlap 5 --offsets 9", "Leave out one"),
        ("a.h5 b.h5 -o out.h5 --overlap 5 --search 999", "at most 64"),
        ("a.h5 fine.h5 -o out.h5 --overlap 5", "one --voxel-size"),
        ("a.h5 b.h5 -o b.h5 --overlap 5 --overwrite", "the input"),
    ],
)
def test_bad_steps_are_refused(strata, line, cause):
    for name, voxel in (("a.h5", 1), ("b.h5", 1), ("fine.h5", 0.5)):
        write_volume(name, noise((20, 8, 8)), voxel_size=voxel, origin=[0, 0, 0])
    strata.refuses(f"stitch {line}", cause)
