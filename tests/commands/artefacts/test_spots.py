"""Spots in views and in references, the detector's defects, and a beam whose shape changes."""

import re

import numpy as np
import pytest
import tifffile
from moving_scans import rms
from support import error, keywords, read, simulate, stored_settings, write_scan

import strata as library

OPTIONS = "--size 72 72 56 --views 60 --center 36.2"
PHANTOM = "0.02 0 0 0 22 20 22 20\n0.03 8 -6 5 6 6 6\n-0.02 -9 5 -7 1.3 1.3 1.3\n0.1 10 9 -3 1.3 1.3 1.3\n"
THETA = np.arange(60) * 3.0
PHOTONS = 20_000


@pytest.fixture
def exact(strata):
    simulate(strata, OPTIONS, PHANTOM)
    return read("scan.h5")


def counts_of(line_integrals, seed=0):
    return np.random.default_rng(seed).poisson(PHOTONS * np.exp(-line_integrals)).astype("f4")


def flats_like(exact, count=12):
    return counts_of(np.zeros((count, *exact.shape[1:])), seed=1)


def with_spots(frames, side, share, height=PHOTONS):
    random = np.random.default_rng(side)
    frames = frames.copy()
    for frame, row, column in np.argwhere(random.random(frames.shape) < share):
        frames[frame, row : row + side, column : column + side] += random.uniform(0.5, 2) * height
    return frames


def preprocessed(strata, counts, flats, options="", darks=None, ranks=1):
    write_scan("counts.h5", counts, THETA, flats, darks)
    return strata.result(f"preprocess counts.h5 --center 36.2 --backend {strata.backend} {options}", ranks)


@pytest.mark.parametrize("count", [2, 3, 9, 30])
def test_spots_in_flats_and_darks_are_left_out_of_their_means(strata, exact, count):
    counts, flats = counts_of(exact) + 100, flats_like(exact, count) + 100
    darks = np.random.default_rng(2).poisson(100, flats.shape).astype("f4")
    clean = preprocessed(strata, counts, flats, darks=darks)
    plain = -np.log((counts - darks.mean(axis=0)) / (flats.mean(axis=0) - darks.mean(axis=0)))
    assert np.mean(abs(clean - plain) > 1e-5) < 0.001
    spotted = preprocessed(
        strata, counts, with_spots(flats, 2, 0.002), darks=with_spots(darks, 1, 0.002, 3000)
    )
    assert np.mean(abs(spotted - clean) > 0.03) < 0.001
    assert error(spotted, clean) < 0.02


@pytest.mark.parametrize(("side", "size"), [(1, 3), (3, 7)])
def test_the_threshold_and_the_size_of_zingers_are_found(each_backend, exact, side, size):
    counts, flats = counts_of(exact), flats_like(exact)
    clean = preprocessed(each_backend, counts, flats)
    spotted = with_spots(counts, side, 0.001)
    before = preprocessed(each_backend, spotted, flats)
    after = preprocessed(each_backend, spotted, flats, "--zingers auto", ranks=2)
    assert f"--zinger-size {size}" in each_backend.log
    print(f"{rms(before - clean):.4f} to {rms(after - clean):.4f}")
    assert rms(after - clean) < rms(before - clean) / 6


def test_small_pores_and_beads_are_no_zingers(strata, exact):
    counts, flats = counts_of(exact), flats_like(exact)
    assert (
        error(preprocessed(strata, counts, flats, "--zingers auto"), preprocessed(strata, counts, flats))
        < 0.002
    )


def test_a_dense_particle_in_a_few_views_is_neither_a_spot_nor_a_stripe(strata):
    simulate(
        strata,
        "--size 96 96 24 --views 16 --angles 0:337.5 --photons 1e5",
        PHANTOM + "2 35 12 2 0.9 0.9 0.9\n",
    )
    line = "preprocess scan.h5 --center 47.5"
    assert (
        error(strata.result(f"{line} --zingers auto --defects auto --rings all"), strata.result(line)) < 0.02
    )


def test_bright_spots_in_an_electron_microscope_go_too(strata, exact):
    clean = 500 + 1000 * exact + np.random.default_rng(0).normal(0, 5, exact.shape).astype("f4")
    spotted = with_spots(clean, 1, 0.001, 2000)
    assert rms(preprocessed(strata, spotted, None, "--zingers auto") - clean) < rms(spotted - clean) / 6


def test_dark_clusters_that_move_with_a_shuffled_detector_go_beside_bright_spots(each_backend, exact):
    counts, flats = counts_of(exact), flats_like(exact)
    clean = preprocessed(each_backend, counts, flats)
    spotted = with_spots(counts, 1, 0.001)
    spotted[with_spots(np.zeros_like(counts), 4, 0.0002) > 0] = 0
    before, after = (
        preprocessed(each_backend, spotted, flats, f"--zingers {how}") for how in ("none", "auto")
    )
    assert np.mean(abs(after - clean) > 0.3) < np.mean(abs(before - clean) > 0.3) / 10


def test_a_stated_threshold_takes_a_wider_window(each_backend, exact):
    counts, flats = counts_of(exact), flats_like(exact)
    clean = preprocessed(each_backend, counts, flats)
    spotted = with_spots(counts, 3, 0.001)
    narrow, wide = (
        preprocessed(each_backend, spotted, flats, f"--zingers 0.3 --zinger-size {size}") for size in (3, 7)
    )
    assert rms(wide - clean) < rms(narrow - clean) / 3


def defect_mask(shape):
    mask = np.zeros(shape, bool)
    mask[10:15, 14:19] = mask[30, 50] = mask[40:42, 35:38] = mask[0:3, 60:62] = True
    return mask


@pytest.mark.parametrize("fault", ["dead", "dead in the views", "stuck", "not finite"])
def test_defects_are_found_and_filled(each_backend, exact, fault):
    counts, flats = counts_of(exact), flats_like(exact)
    clean = preprocessed(each_backend, counts, flats, "--defects auto")
    assert "Left out    a map of defects" in each_backend.log
    mask = defect_mask(exact.shape[1:])
    counts[:, mask] = {"stuck": 3 * PHOTONS, "not finite": np.nan}.get(fault, 0)
    if fault == "dead":
        flats[:, mask] = 0
    filled = preprocessed(each_backend, counts, flats, "--defects auto", ranks=3)
    assert f"wrong at {mask.sum()} pixels" in each_backend.log
    assert "warning" not in each_backend.log
    np.testing.assert_allclose(filled[:, ~mask], clean[:, ~mask], atol=1e-5)
    assert rms((filled - clean)[:, mask]) < 0.05


def test_a_bead_on_the_axis_is_no_defect(strata):
    simulate(strata, f"{OPTIONS} --photons 1e4", "0.01 0 0 0 22 20 22\n0.3 0 0 4 2 2 2\n")
    assert "Left out    a map of defects" in strata("preprocess scan.h5 -o out.h5 --defects auto")


def test_a_map_from_a_file_follows_flips_and_crops_and_comes_before_phase_retrieval(each_backend, exact):
    counts, flats = counts_of(exact), flats_like(exact)
    mask = defect_mask(exact.shape[1:])
    mask[20], mask[:, 25] = True, True
    tifffile.imwrite("bad.tif", 255 * mask.astype("u1"))
    options = (
        "--flip rows --rows 2:54 --columns 3:70 --paganin 300 --energy 20 --distance 100 --pixel-size 0.005"
    )
    clean = preprocessed(each_backend, counts, flats, options)
    counts[:, mask] = 0
    assert error(preprocessed(each_backend, counts, flats, options), clean) > 0.05
    filled = preprocessed(each_backend, counts, flats, f"{options} --defects bad.tif")
    assert error(filled, clean) < 0.005
    assert stored_settings()["defects"].endswith("/bad.tif")
    words = keywords(options) | {"center": 36.2, "backend": each_backend.backend}
    assert error(library.load_scan("counts.h5", defects=mask, **words).projections, filled) < 1e-5
    line = f"backproject counts.h5 --center 36.2 {options} --defects bad.tif --zingers auto --precision full"
    assert error(each_backend.result(f"{line} --view-groups 1", ranks=3), each_backend.result(line)) < 1e-5


def shaped_beams(count, shape, seed):
    """Bands that move up and down, and a slope across."""
    row, column = np.indices(shape)
    shift, slope = np.random.default_rng(seed).uniform(-1, 1, (2, count, 1, 1))
    return 0.15 * np.sin(row / 4 + 0.4 * shift) + 0.05 * slope * (column / shape[1] - 0.5)


@pytest.mark.parametrize(("modes", "more"), [("auto", ""), ("3", "--air 0:8 --columns 8: --rows 3:")])
def test_dynamic_flats_follow_the_beam(each_backend, exact, modes, more):
    steady = preprocessed(each_backend, counts_of(exact), flats_like(exact), more)
    counts = counts_of(exact + shaped_beams(len(exact), exact.shape[1:], 0))
    flats = counts_of(shaped_beams(20, exact.shape[1:], 1), seed=1)
    truth = exact[:, -steady.shape[1] :, -steady.shape[2] :]
    plain = preprocessed(each_backend, counts, flats, more)
    fitted = preprocessed(each_backend, counts, flats, f"{more} --dynamic-flats {modes}", ranks=2)
    print(
        f"steady {rms(steady - truth):.4f}, plain {rms(plain - truth):.4f}, fitted {rms(fitted - truth):.4f}"
    )
    assert modes != "auto" or re.search("--dynamic-flats [23],", each_backend.log)
    assert rms(plain - truth) > 2.5 * rms(steady - truth)
    assert rms(fitted - truth) < 1.4 * rms(steady - truth)


def test_steady_flats_have_no_modes(strata, exact):
    counts, flats = counts_of(exact), flats_like(exact)
    assert np.array_equal(
        preprocessed(strata, counts, flats), preprocessed(strata, counts, flats, "--dynamic-flats auto")
    )
    assert "Left out    dynamic flats" in strata.log


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--zinger-size 5", "--zinger-size is for --zingers"),
        ("--zingers auto --zinger-size 4", "odd number from 3 to 15"),
        ("--zingers soon", "Give a finite number"),
        ("--dynamic-flats 9", "Give 1 to 8"),
        ("--dynamic-flats 3", "needs 4 or more flats"),
        ("--defects small.tif", "Give frames of the same size"),
        ("--defects good.tif", "0 for the good pixels"),
        ("--defects two.tif", "names 2 images"),
        ("--defects absent.tif", "absent.tif"),
        ("--defects band.tif --rows 0:4", "no good pixel within 32"),
        ("--metal 0", "Give an attenuation above 0"),
        ("--metal 1e-4", "Raise it"),
    ],
)
def test_bad_options_are_refused(strata, exact, options, cause):
    write_scan("counts.h5", counts_of(exact), THETA, flats_like(exact, 3))
    shape = exact.shape[1:]
    tifffile.imwrite("small.tif", np.zeros((5, 5), "u1"))
    tifffile.imwrite("good.tif", (~defect_mask(shape)).astype("u1"))
    tifffile.imwrite("two.tif", np.zeros((2, *shape), "u1"), photometric="minisblack")
    tifffile.imwrite("band.tif", (np.indices(shape)[0] < 4).astype("u1"))
    strata.refuses(f"recon counts.h5 -o out.h5 --algorithm fbp --center 36.2 {options}", cause)
