"""Scans whose axis lies any way, images with row 0 at the top, and objects that are taller than the field."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import GRID, assert_attenuation, attributes, error, radii, read, simulate, write_volume

FBP = "recon scan.h5 --algorithm fbp"
CONE = "--sod 60 --sdd 120 --pixel-size 1"
PARALLEL = "--pixel-size 0.5"
ROD = "0.02 0 0 0 9 9 900\n"
WIDE_CONE = "--size 32 32 32 --sod 50 --sdd 100 --pixel-size 2 --views 48"
THIN_PARALLEL = "--size 32 32 12 --pixel-size 1"


def vectors_of(path="scan.h5"):
    return read(path, "geometry/vectors").reshape(-1, 4, 3)


def save_vectors(vectors):
    np.savetxt("vectors.txt", vectors.reshape(-1, 12))


@pytest.mark.parametrize(
    ("geometry", "ranks"),
    [
        (f"{CONE} --detector-roll 90 --detector 29 40", 2),
        (f"{CONE} --detector-roll -89.8 --detector 29 40 --angles 0:205", 1),
        (f"{CONE} --detector-roll 90 --detector 29 28 --center-row 6.3 --views 160", 1),
        (f"{CONE} --detector-roll 180 --center 21", 1),
        (f"{CONE} --detector-roll 35 --detector 44 44", 3),
        (f"{PARALLEL} --detector-roll 270 --detector 29 40", 1),
        (f"{PARALLEL} --detector-roll -130 --detector 44 44", 1),
    ],
)
def test_a_detector_with_any_roll(each_backend, geometry, ranks):
    truth = simulate(each_backend, f"{GRID} {geometry}")
    volume = each_backend.result(f"{FBP} {GRID} --mask circle", ranks)
    assert "warning" not in each_backend.log
    assert_attenuation(volume, rel=0.03)
    assert error(volume, truth) < 0.18


@pytest.mark.parametrize("beam", [f"{CONE} --angles 0:210", f"{PARALLEL} --angles 0:360 --center 12"])
def test_mirrored_and_swapped_vectors_give_the_same_volume(strata, beam):
    simulate(strata, f"{GRID} {beam}")
    scan, vectors, expected = read("scan.h5"), vectors_of(), strata.result(FBP)
    line = f"recon other.h5 --vectors vectors.txt --geometry {'cone' if 'sod' in beam else 'parallel'}"
    for swapped, columns, rows in ((False, -1, 1), (False, 1, -1), (True, 1, 1), (True, -1, 1)):
        images, steps = scan[:, ::rows, ::columns], vectors * [[1], [1], [columns], [rows]]
        write_volume("other.h5", images.swapaxes(1, 2) if swapped else images)
        save_vectors(steps[:, [0, 1, 3, 2]] if swapped else steps)
        assert error(strata.result(f"{line} --algorithm fbp"), expected) < 1e-4


def test_a_sideways_scan_with_other_options(strata):
    simulate(strata, f"{GRID} {CONE} --photons 1e5")
    write_volume("sideways.h5", read("scan.h5").swapaxes(1, 2))
    save_vectors(vectors_of()[:, [0, 1, 3, 2]])
    sideways = "recon sideways.h5 --vectors vectors.txt --geometry cone --open-beam 1e5"
    for options in (
        "--algorithm fbp --bin 2 --rows 4:20",
        "--algorithm fbp --zingers 0.3 --slices 3:9 --memory 400KiB",
        "--start fbp --coarse-levels 1 --iterations 1 --pad 0",
    ):
        expected = strata.result(f"recon scan.h5 {options}")
        assert error(strata.result(f"{sideways} {options.replace('--rows', '--columns')}"), expected) < 1e-4


@pytest.mark.parametrize(
    ("beam", "turn", "shift"),
    [
        (CONE, (0, 90, 0), 0),
        (f"{CONE} --angles 0:210", (90, 0, 0), 0),
        (f"{CONE} --center 10 --views 120", (40, 25, 10), 0),
        (f"{CONE} --angles 0:230", (0, 0, 0), 30),
        (PARALLEL, (0, -90, 0), 0),
        (f"{PARALLEL} --angles 0:360 --center 10 --views 121", (130, 20, 0), 12),
    ],
)
def test_an_axis_that_lies_any_way_among_the_vectors(each_backend, beam, turn, shift):
    simulate(each_backend, f"--size 40 40 40 {beam}")
    vectors = (
        Rotation.from_euler("xyz", turn, degrees=True).apply(vectors_of().reshape(-1, 3)).reshape(-1, 4, 3)
    )
    vectors[:, 0 if "sod" in beam else 1 : 2, 0] += shift
    save_vectors(vectors)
    kind = "cone" if "sod" in beam else "parallel"
    grid = f"{GRID} --origin {shift} 0 0"
    phantom = f"0.02 {shift} 0 0 8 7 6 20\n0.03 {shift + 3} -2 1.5 2.6 2.6 2.6\n"
    truth = simulate(
        each_backend, f"{grid} --vectors vectors.txt --geometry {kind} --detector 40 40", phantom
    )
    volume = each_backend.result(f"{FBP} {grid}")
    assert_attenuation(volume, rel=0.03)
    assert error(volume[truth > 0], truth[truth > 0]) < 0.12


def test_the_default_grid_lies_along_the_axis(strata):
    simulate(strata, f"{CONE} --size 24 24 10")
    expected = strata.result(FBP)
    save_vectors(vectors_of()[:, :, [2, 0, 1]])
    volume = strata.result(f"{FBP} --vectors vectors.txt --geometry cone")
    assert error(volume, expected.transpose(1, 2, 0)) < 1e-4


@pytest.mark.parametrize(
    ("geometry", "options"),
    [
        (PARALLEL, "--algorithm fbp --rows 3:12"),
        (f"{CONE} --center-row 9 --detector-roll 2", "--algorithm fbp --rows 2:11 --bin 2"),
        (f"{CONE} --helix-pitch 6 --angles 0:700", "--iterations 2 --use-views 4:"),
        (f"{CONE} --lamino-angle 20", "--iterations 2"),
        (CONE, "--iterations 2 --rows 0:9 --vectors vectors.txt --geometry cone"),
    ],
)
def test_right_handed_only_turns_the_order_of_the_slices(strata, geometry, options):
    simulate(strata, f"--size 24 24 16 --views 30 {geometry}")
    save_vectors(vectors_of())
    expected, origin = strata.result(f"recon scan.h5 {options}")[::-1], attributes("out.h5")["origin"]
    assert error(strata.result(f"recon scan.h5 {options} --right-handed"), expected) < 1e-4
    np.testing.assert_allclose(attributes("out.h5")["origin"], origin * [1, 1, -1], atol=1e-9)
    Path("deck.toml").write_bytes(read("out.h5", "process/settings"))
    assert error(strata.result("recon --config deck.toml"), expected) < 1e-4


@pytest.mark.parametrize(("beam", "kind"), [(CONE, "cone"), (PARALLEL, "parallel")])
def test_vectors_with_row_0_at_the_top_are_right_handed_already(strata, beam, kind):
    simulate(strata, f"--size 24 24 16 --views 30 {beam}")
    save_vectors(vectors_of() * [1, 1, -1])
    line = f"{FBP} --vectors vectors.txt --geometry {kind}"
    assert np.array_equal(strata.result(line), strata.result(f"{line} --right-handed"))
    assert "changes nothing" in strata.log


def spoiled_slices(volume):
    inside = radii(volume) < 7
    return sum(np.sqrt(np.mean((image[inside] / 0.02 - 1) ** 2)) > 0.1 for image in volume)


@pytest.mark.parametrize("method", ["os-sart --iterations 6", "cgls --iterations 12"])
def test_a_rod_through_the_field_spoils_no_more_than_fdk(each_backend, method):
    simulate(each_backend, WIDE_CONE, ROD)
    filtered = spoiled_slices(each_backend.result(FBP))
    cut = each_backend.result(f"recon scan.h5 --algorithm {method} --size 32 32 32")
    volume = each_backend.result(f"recon scan.h5 --algorithm {method}", ranks=2)
    assert "reaches beyond the grid" in each_backend.log
    assert volume.shape == cut.shape
    assert spoiled_slices(volume) <= filtered < spoiled_slices(cut)


def test_slices_are_added_only_where_the_object_leaves(strata):
    def solved(geometry, phantom, options=""):
        simulate(strata, geometry, phantom)
        shape = strata.result(f"recon scan.h5 --iterations 1 {options}").shape
        lines = [line.split() for line in strata.log.splitlines() if "solved as" in line]
        return int(lines[0][6].rstrip(",")) - shape[0] if lines else 0

    assert solved(WIDE_CONE, ROD) == 10
    assert solved(WIDE_CONE, "0.02 5 3 -100 3 3 105\n") == 5
    assert solved(f"{WIDE_CONE} --detector-roll 90", ROD) == 10
    assert solved(f"{WIDE_CONE} --helix-pitch 20 --angles 0:700", ROD) > 0
    assert solved(WIDE_CONE, ROD, "--pad 0") == 0
    assert solved(WIDE_CONE, ROD, "--slices 14:18") == solved(WIDE_CONE, ROD, "--slices 14:18 --pad 0")
    assert solved(f"{WIDE_CONE} --photons 300", "0.02 0 0 0 12 12 13\n") == 0
    assert solved(f"{WIDE_CONE} --helix-pitch 20 --angles 0:700", "0.02 0 0 0 9 9 20\n") == 0
    assert solved(f"{WIDE_CONE} --detector 32 1", ROD) == 0
    assert solved("--size 32 32 32", ROD) == 0


@pytest.mark.parametrize("scan", [WIDE_CONE, THIN_PARALLEL])
def test_a_grid_outside_the_beam_is_named_with_a_tall_object_too(strata, scan):
    simulate(strata, scan, ROD)
    assert not strata.result("recon scan.h5 --iterations 1 --origin 0 0 45.3").any()
    assert "wholly outside the beam" in strata.log


def means_of_slices(volume):
    """Over the rod's attenuation."""
    return volume[:, radii(volume) < 2].mean(axis=1) / 0.02


@pytest.mark.parametrize(
    ("scan", "options"),
    [
        ("--center-row 5", ""),
        ("--center-row 2.2", "--slices 3:8"),
        ("--center-row 5.8", "--algorithm mbir --right-handed"),
        ("--detector-roll 1", ""),
        ("", "--voxel-size 2"),
        ("", "--voxel-height 1.5 --right-handed"),
    ],
)
def test_a_rod_through_a_parallel_beam_keeps_its_end_slices(each_backend, scan, options):
    simulate(each_backend, f"{THIN_PARALLEL} {scan}", ROD)
    recon = f"recon scan.h5 --iterations 40 {options}"
    volume = each_backend.result(recon, ranks=2)
    assert "warning" not in each_backend.log
    assert means_of_slices(volume) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(
    ("phantom", "options", "is_spoiled"),
    [
        (ROD, "--size 32 32 5", True),
        (ROD, "--size 32 32 3 --pad 2", True),
        (ROD, "--size 32 32 6", False),
        (ROD, "--size 32 32 8 --voxel-height 0.5", False),
        (ROD, "--size 32 32 5 --algorithm fbp", False),
        ("0.02 0 0 0 9 9 5\n", "--size 32 32 11", False),
    ],
)
def test_rays_that_graze_a_stated_grid_are_named(strata, phantom, options, is_spoiled):
    simulate(strata, THIN_PARALLEL, phantom)
    volume = strata.result(f"recon scan.h5 {options}")
    assert ("graze the grid's end" in strata.log) == is_spoiled
    assert (means_of_slices(volume)[:2].max() > 1.7) == is_spoiled


@pytest.mark.parametrize(
    ("scan", "size"), [(WIDE_CONE, "32 32 32"), (f"{THIN_PARALLEL} --center-row 5", "32 32 12")]
)
def test_added_slices_repeat_and_resume(strata, scan, size):
    simulate(strata, scan, ROD)
    recon = "recon scan.h5 --iterations 3"
    for grid in ("", f"--size {size}"):
        # A checkpoint that states the size is what releases without added slices wrote.
        expected = strata.result(f"{recon} {grid}")
        Path("deck.toml").write_bytes(read("out.h5", "process/settings"))
        assert np.array_equal(strata.result("recon --config deck.toml"), expected)
        strata.result(f"{recon} {grid} --checkpoint-every 2")
        assert error(strata.result(f"{recon} --resume", ranks=2), expected) < 1e-5
        assert read("out.h5", "process/resumed_from") == 2
