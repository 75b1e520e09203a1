"""NeXus, and the variants of Data Exchange."""

import itertools
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from instruments import write_nxtomo
from support import corrected, read, write_scan

SHAPE = (7, 6, 9)
THETA = np.arange(7) * 26.0
GENERATOR = np.random.default_rng(3)
COUNTS = GENERATOR.integers(200, 900, SHAPE, np.uint16)
FLATS = GENERATOR.integers(1000, 1500, (4, 6, 9), np.uint16)
DARKS = GENERATOR.integers(0, 20, (2, 6, 9), np.uint16)
FRAMES = np.concatenate([DARKS, FLATS, COUNTS])
KEYS = [2] * 2 + [1] * 4 + [0] * 7
ANGLES = np.concatenate([np.zeros(6), THETA])


def assert_read(strata, line, flat=None, ranks=1):
    dark = DARKS.mean(axis=0)
    expected = -np.log((COUNTS - dark) / ((FLATS.mean(axis=0) if flat is None else flat) - dark))
    np.testing.assert_allclose(corrected(strata, line, SHAPE, ranks), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("entry", "key_type"), [("entry", "i4"), ("entry1/tomo_entry", "f8"), ("scan 7", "u1")]
)
def test_nxtomo_under_any_name(strata, entry, key_type):
    write_nxtomo("scan.nxs", FRAMES, KEYS, ANGLES, entry, key_type)
    assert_read(strata, "scan.nxs")
    found = strata.report("inspect scan.nxs")
    assert (found["format"], found["flats"], found["darks"], found["angles"]) == ("NeXus", 4, 2, list(THETA))


@pytest.mark.parametrize("chunks", [None, (14, 2, 9)])
def test_flats_are_interpolated_and_invalid_frames_left_out(each_backend, chunks):
    junk = np.zeros_like(COUNTS[:1])
    frames = np.concatenate(
        [FLATS[:2], DARKS, COUNTS[:2], junk, COUNTS[2:4], FLATS[2:3], COUNTS[4:], FLATS[3:]]
    )
    write_nxtomo("scan.nxs", frames, [1, 1, 2, 2, 0, 0, 3, 0, 0, 1, 0, 0, 0, 1], THETA, chunks=chunks)
    groups = np.stack([FLATS[:2].mean(axis=0), FLATS[2], FLATS[3]])
    flat = np.apply_along_axis(lambda pixel: np.interp(range(7), [-0.5, 3.5, 6.5], pixel), 0, groups)
    assert_read(each_backend, "scan.nxs", flat, ranks=2)
    assert "1 frame marked as invalid" in each_backend.log


def test_the_geometry_and_beam_of_nxtomo(strata):
    write_nxtomo("scan.nxs", FRAMES, KEYS, ANGLES)
    with h5py.File("scan.nxs", "r+") as file:
        for name, value, unit in (
            ("detector/x_pixel_size", 6.5, "\u00b5m"),
            ("detector/x_rotation_axis_pixel_position", 3.25, "pixel"),
            ("detector/distance", 0.05, "m"),
            ("beam/incident_energy", 20000, "eV"),
        ):
            file[f"entry/instrument/{name}"] = value
            file[f"entry/instrument/{name}"].attrs["units"] = unit
    found = strata.report("inspect scan.nxs")
    assert (found["pixel_size"], found["center"]) == (pytest.approx(0.0065), 3.25)
    assert strata.report("inspect scan.nxs --center 5")["center"] == 5
    line = "backproject scan.nxs --paganin 100"
    np.testing.assert_allclose(strata.result(line), strata.result(f"{line} --energy 20 --distance 50"), 1e-5)


def test_several_entries_need_a_choice(strata):
    write_nxtomo("scan.nxs", FRAMES[::-1], KEYS, ANGLES, "entry0000")
    write_nxtomo("scan.nxs", FRAMES, KEYS, ANGLES, "entry0001")
    strata.refuses("inspect scan.nxs", "--dataset /entry0000/instrument/detector/data")
    assert_read(strata, "scan.nxs --dataset /entry0001/instrument/detector/data")


@pytest.mark.parametrize("kind", ["external", "virtual", "nested"])
def test_linked_images_and_a_missing_file(strata, kind):
    def layout_of(*parts):
        layout = h5py.VirtualLayout(FRAMES.shape, FRAMES.dtype)
        for name, frames in parts:
            layout[frames] = h5py.VirtualSource(name, "frames", FRAMES.shape)[frames]
        return layout

    Path("raw").mkdir()
    for name in ("first.h5", "second.h5"):
        with h5py.File(f"raw/{name}", "w") as file:
            file["frames"] = FRAMES
    halves = layout_of(("first.h5", slice(0, 8)), ("second.h5", slice(8, 13)))
    with h5py.File("raw/joined.h5", "w") as file:
        file.create_virtual_dataset("frames", halves)
    images = {
        "external": h5py.ExternalLink("second.h5", "frames"),
        "virtual": halves,
        "nested": layout_of(("joined.h5", slice(None))),
    }
    write_nxtomo("raw/scan.nxs", images[kind], KEYS, ANGLES)
    assert_read(strata, "raw/scan.nxs")
    Path("raw/second.h5").unlink()
    strata.refuses("recon raw/scan.nxs -o new.h5", "second.h5", ranks=2)
    found = strata.report("inspect raw/scan.nxs")
    assert (found["readable"], found["views"], "second.h5" in found["warnings"][0]) == (False, 7, True)


def test_frames_that_were_never_written(strata):
    with h5py.File("scan.h5", "w") as file:
        file.create_dataset("exchange/data", SHAPE, "f4", chunks=(1, 6, 9))[:5] = 1
        file["exchange/theta"] = THETA
    strata.refuses("recon scan.h5 -o out.h5 --center 4", "frame 5 of /exchange/data")
    assert strata.result("recon scan.h5 --center 4 --use-views :5 --iterations 1").any()


def test_options_name_the_datasets_of_another_layout(strata):
    with h5py.File("scan.h5", "w") as file:
        file.update({"a/all": FRAMES, "b/kind": KEYS, "b/turn": ANGLES})
        file.update({"c/views": COUNTS, "c/open": FLATS})
    with h5py.File("other.h5", "w") as file:
        file["closed"] = DARKS
    write_scan("references.h5", COUNTS * 0, flats=FLATS, darks=DARKS)
    strata.refuses("inspect scan.h5", "--dataset")
    keyed = "scan.h5 --dataset /a/all --key-dataset /b/kind --angle-dataset /b/turn"
    assert strata.report(f"inspect {keyed}")["angles"] == list(THETA)
    assert_read(strata, keyed)
    assert_read(strata, "scan.h5 --dataset c/views --flats /c/open --darks other.h5:/closed")
    assert_read(strata, "scan.h5 --dataset c/views --flats references.h5 --darks references.h5")


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_data_exchange_in_any_order_of_axes(strata, order):
    write_scan("scan.h5", COUNTS.transpose(order), THETA, FLATS.transpose(order), DARKS, chunks=(2, 3, 4))
    names = [("theta", "y", "x")[axis] for axis in order]
    with h5py.File("scan.h5", "r+") as file:
        file["exchange/data"].attrs["axes"] = names if order[0] else np.bytes_(":".join(names).upper())
        file["exchange/data_dark"].attrs["axes"] = "theta_dark:y:x"
    assert_read(strata, "scan.h5", ranks=2)


@pytest.mark.parametrize("name", ["bzip2", "Blosc2"])
def test_plugins_work_when_installed_and_are_named_when_not(strata, monkeypatch, name):
    hdf5plugin = pytest.importorskip("hdf5plugin")
    storage = {"bzip2": hdf5plugin.BZip2, "Blosc2": hdf5plugin.Blosc2}[name]()
    write_scan("scan.h5", COUNTS, THETA, FLATS, DARKS, **storage)
    strata.refuses("recon scan.h5 -o out.h5", name, env={**os.environ, "HDF5_PLUGIN_PATH": str(Path.cwd())})
    monkeypatch.setenv("HDF5_PLUGIN_PATH", hdf5plugin.PLUGIN_PATH)
    assert_read(strata, "scan.h5")


@pytest.mark.parametrize(
    ("name", "counts", "absent"),
    [("112482", (3601, 100, 50), "pco1-112482.hdf"), ("24888", (91, 10, 10), "pco1-24888.hdf")],
)
def test_real_masters_without_their_images(strata, data, name, counts, absent):
    path = data / f"hdf5_layouts/{name}.nxs"
    found = strata.report(f"inspect {path}")
    assert (found["views"], found["flats"], found["darks"]) == counts
    assert len(found["angles"]) == counts[0]
    assert "pixel_size" not in found
    strata.refuses(f"recon {path} -o out.h5", absent)


def test_a_real_file_without_a_definition(strata, data):
    path = data / "hdf5_layouts/diamond_k11/k11-18014.nxs"
    found = strata.report(f"inspect {path}")
    np.testing.assert_array_equal(found["angles"], read(path, "entry/imaging/gts_theta_value")[100:3101])
    frames = read(path, "entry/imaging/data").astype(float)
    dark = np.concatenate([frames[50:100], frames[3151:]]).mean(axis=0)
    share = ((np.arange(3001) + 0.5) / 3001)[:, None, None]
    flat = (1 - share) * frames[:50].mean(axis=0) + share * frames[3101:3151].mean(axis=0)
    expected = -np.log((frames[100:3101] - dark) / (flat - dark))
    for view in (0, 1000, 3000):
        line = f"backproject {path} --use-views {view} --angles 0:0 --size 26 1 22 --precision full"
        np.testing.assert_allclose(strata.result(line)[:, 0], expected[view], atol=1e-5)


def test_real_metadata_in_place_of_theta(strata, data):
    found = strata.report(f"inspect {data}/hdf5_layouts/meta_mock.h5")
    np.testing.assert_allclose(found["angles"], np.arange(11) * 0.05625)
    assert found["pixel_size"] == pytest.approx(1.18063734e-3)
    assert "6401 views were planned" in found["warnings"][0]


def test_without_theta_the_formats_half_turn_is_taken_with_a_warning(strata):
    write_scan("scan.h5", COUNTS, None, FLATS)
    found = strata.report("inspect scan.h5")
    assert (found["angles"], "no angles" in found["warnings"][0]) == (list(range(0, 181, 30)), True)
    assert not strata.report("inspect scan.h5 --angles 0:360")["warnings"]
    strata.refuses("recon scan.h5 -o out.h5 --dataset /exchange/data", "no angles")
