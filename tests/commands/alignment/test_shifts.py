"""Known shifts: their file, and how they are taken out of the views."""

from pathlib import Path

import numpy as np
import pytest
from moving_scans import Instrument, full_turn, grains, half_turn, jitter, take_scan
from support import PROGRAM, corrected, error, noise, read, write_scan

SHAPE = (7, 37, 45)
SHIFTS = np.random.default_rng(0).uniform(-9, 9, (7, 2))


def waves(shifts):
    """Views of a pattern that any sharp interpolation reproduces."""
    rows, columns = np.indices(SHAPE[1:])
    return np.array(
        [np.sin(0.9 * (columns - x)) * np.cos(0.7 * (rows - y)) + (columns - x) / 9 for x, y in shifts]
    )


@pytest.fixture
def strata(strata):
    write_scan("scan.h5", waves(SHIFTS).astype(np.float32), half_turn(7))
    np.savetxt("shifts.txt", SHIFTS)
    return strata


def preprocessed(strata, options, ranks=1):
    return strata.result(
        f"preprocess scan.h5 --center 22 --self-check off --backend {strata.backend} {options}", ranks
    )


def test_views_are_moved_back_without_blur(each_backend):
    inner = np.s_[:, 13:-13, 13:-13]
    steady = preprocessed(each_backend, "--shifts shifts.txt")
    assert abs(steady - waves(0 * SHIFTS))[inner].max() < 0.015  # a cubic is 0.03 off
    np.savetxt("whole.txt", [[3, -2]] * 7)
    padded = np.pad(read("scan.h5"), ((0, 0), (2, 0), (0, 3)), "edge")
    assert np.array_equal(preprocessed(each_backend, "--shifts whole.txt"), padded[:, :-2, 3:])


@pytest.mark.parametrize("options", ["", "--rings sorting", "--bin 2 --zingers 1"])
def test_the_result_does_not_depend_on_ranks_or_memory(each_backend, options):
    write_scan("scan.h5", noise(SHAPE), half_turn(7))
    line = f"--shifts shifts.txt {options}"
    whole = preprocessed(each_backend, line)
    assert error(preprocessed(each_backend, f"{line} --memory 90KiB", 3), whole) < 1e-6
    if not options:
        assert error(corrected(each_backend, f"scan.h5 {line} --view-groups 2", SHAPE, 4), whole) < 1e-5


def test_stripes_are_removed_before_the_views_move(strata):
    striped = np.zeros((60, 4, 45), np.float32)
    striped[..., 9] = 1
    write_scan("scan.h5", striped, np.arange(60) * 3.0)
    np.savetxt("shifts.txt", jitter(60)[:, :2])
    assert abs(preprocessed(strata, "--shifts shifts.txt --rings sorting --ring-width 5")).max() < 0.01


@pytest.mark.parametrize(
    ("orbit", "is_cone", "degrees", "options"),
    [
        ({}, False, 0, "--algorithm fbp"),
        ({"center": 14}, False, 0, "--algorithm fbp"),
        ({"center_row": 22, "detector_roll": 3}, True, 2, "--iterations 20"),
        ({"detector_roll": 90}, False, 0, "--algorithm fbp"),
    ],
)
def test_true_poses_give_the_volume_of_the_true_vectors(each_backend, orbit, is_cone, degrees, options):
    instrument = Instrument(full_turn(60), 48, is_cone, orbit)
    poses = jitter(60, 1, degrees) * [0.5, 0.5, 1, 1]
    truth = take_scan(PROGRAM, instrument, grains("whole", 48), poses, side=48)
    np.savetxt("shifts.txt", poses if degrees else poses[:, :2])
    line = f"recon scan.h5 --size 48 48 48 --voxel-size 1 {options}"
    volume = each_backend.result(f"{line} {instrument.options()} --shifts shifts.txt")
    if not orbit:
        assert "slicewise" in each_backend.log or "tensor" in each_backend.log
    mirrored = each_backend.result(f"{line} {instrument.options()} --shifts shifts.txt --right-handed")
    assert error(mirrored[::-1], volume) < 2e-3
    exact = each_backend.result(f"{line} --vectors true.txt --geometry {'cone' if is_cone else 'parallel'}")
    assert error(volume, truth) < 1.1 * error(exact, truth)


@pytest.mark.parametrize(
    "options", ["", "--algorithm mlem --slices 9:30", "--algorithm cgls --coarse-levels 1"]
)
def test_pixels_from_beyond_the_detector_get_no_weight(each_backend, options):
    instrument = Instrument(half_turn(40), 40)
    poses = np.round(jitter(40, 7))
    take_scan(PROGRAM, instrument, grains("whole", 40), poses)
    np.savetxt("shifts.txt", poses[:, :2])
    line = f"recon scan.h5 --size 40 40 40 --voxel-size 1 --iterations 12 --self-check off {options}"
    # The views' edges are repeated where they are moved in from beyond the detector, and here cut the object.
    volume = each_backend.result(f"{line} {instrument.options()} --shifts shifts.txt", 2)
    each_backend(f"preprocess scan.h5 -o steady.h5 {instrument.options()} --shifts shifts.txt")
    unweighted = each_backend.result(line.replace("scan.h5", "steady.h5"))
    take_scan(PROGRAM, instrument, grains("whole", 40), 0 * poses)
    still = each_backend.result(f"{line} {instrument.options()}")
    assert error(volume, still) < 0.7 * error(unweighted, still)


def test_the_axis_is_searched_for_in_the_steadied_views(strata):
    instrument = Instrument(full_turn(60), orbit={"center": 34.3})
    poses = jitter(60)
    take_scan(PROGRAM, instrument, grains("whole", 64), poses)
    np.savetxt("shifts.txt", poses[:, :2])
    found = strata.report("center scan.h5 --shifts shifts.txt")
    assert found["center"] == pytest.approx(34.3, abs=0.1)
    assert not found["warnings"]


def test_a_checkpoint_is_resumed_only_with_its_shifts(strata):
    line = "recon scan.h5 --center 22 --self-check off --iterations 3 --checkpoint state"
    strata(f"{line} --shifts shifts.txt -o first.h5 --checkpoint-every 2")
    np.savetxt("other.txt", SHIFTS + 0.1)
    for other in ("--shifts other.txt", ""):
        strata.refuses(f"{line} {other} -o out.h5 --resume", "other shifts of the views")
    Path("shifts.txt").rename("moved.txt")
    assert "resumed after" in strata(f"{line} --shifts moved.txt -o out.h5 --resume")


@pytest.mark.parametrize("text", ["Stage log\n\nColumn;Row\n{}", "# dx dy\r\n{}\r\n\r\n"])
def test_a_table_as_users_save_it(strata, text):
    plain = preprocessed(strata, "--shifts shifts.txt")
    Path("saved.csv").write_text(text.format("\n".join(f"{x};{y}" for x, y in SHIFTS)), "utf-8-sig")
    assert np.array_equal(preprocessed(strata, "--shifts saved.csv"), plain)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2\n" * 6, "has 6 lines of shifts, but the scan has 7 views"),
        ("1 2 3\n" * 7, "with no view number"),
        ("1 2\n" * 6 + "1 2 0 0\n", "every line"),
        ("".join(f"{view} 2\n" for view in range(7)), "counts the views"),
        ("row column\n" + "1 2\n" * 7, "another order"),
        ("1 2 0 90\n" * 7, "more than 45 degrees"),
        ("100 2\n" * 7, "off the detector"),
        ("nan 2\n" * 7, "bad.txt"),
    ],
)
def test_a_bad_table_is_refused(strata, text, cause):
    Path("bad.txt").write_text(text)
    strata.refuses("recon scan.h5 -o out.h5 --shifts bad.txt", cause)
