"""Damaged input is read or refused: no crash, hang or runaway allocation. CI adds the sanitizers."""

import os
import random
import re
import select
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from instruments import (
    write_cil,
    write_flexray,
    write_images,
    write_mrc,
    write_nikon,
    write_nxtomo,
    write_series,
    write_settings,
    write_skyscan,
    write_tilt_series,
    write_txrm,
    write_waygate,
)
from support import ROOT, skip_without_library, write_scan

READER = os.environ.get("STRATA_READ_INPUTS", str(ROOT / "build/bin/strata_read_inputs"))
ROUNDS = int(os.environ.get("STRATA_TEST_MUTATIONS", "100"))
# The libraries keep some memory until the end, on purpose.
SANITIZER = {"ASAN_OPTIONS": "detect_leaks=0:max_allocation_size_mb=512"}
COUNTS = np.random.default_rng(0).integers(100, 900, (6, 9, 20), np.uint16)
THETA = np.arange(6) * 36.0
NUMBERS = [
    b"0",
    b"-1",
    b"1e308",
    b"1e-320",
    b"nan",
    b"inf",
    b"999999",
    b"32768",
    b"4294967296",
    b"",
    b"1,5",
    b"0.5",
]
BEAM = "--open-beam 1000 --angles 0:180"


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    """Runs a command line in the reader, and tells whether it was read."""
    monkeypatch.chdir(tmp_path)
    with subprocess.Popen(
        READER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | SANITIZER
    ) as reader:

        def run(line):
            print(line, file=reader.stdin, flush=True)
            assert select.select([reader.stdout], [], [], 60)[0], f"it hangs on the files in {tmp_path}"
            verdict = reader.stdout.readline()
            assert verdict in ("read\n", "refused\n"), f"it died on the files in {tmp_path}"
            return verdict == "read\n"

        yield run
        reader.kill()


def damage_text(text, dice):
    words = re.split(rb"([\s=:,;\[\]]+)", text)
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(words))
        words[at] = dice.choice([*NUMBERS, dice.choice(words), words[at] * 50, dice.randbytes(2), b"\n"])
    return b"".join(words)[: dice.choice([None, None, None, dice.randrange(len(text))])]


def damage_bytes(data, dice):
    data = bytearray(data)
    for _ in range(dice.randint(1, 4)):
        at = dice.randrange(dice.choice([256, len(data)])) % len(data)
        patch = dice.choice([dice.randbytes(1), dice.randbytes(4), b"\xff" * 4, b"\0" * 4, b"\x7f", b"\x01"])
        data[at : at + len(patch)] = patch
    return bytes(data[: dice.choice([None] * 7 + [dice.randrange(len(data))])])


def text_file(name, text):
    write_scan("scan.h5", COUNTS, THETA, COUNTS[:1] + 900)
    Path(name).write_text(text)


def nikon_with(name, text):
    write_nikon("n", COUNTS, 1000, ObjectOffsetX=0.1, ObjectRoll=0.1, ObjectTilt=0, DetectorOffsetY=0)
    Path(name).write_text(text + "".join(f"{i + 1}:\t{i * 60}.0\n" for i in range(7)))


def waygate_with_log():
    write_waygate("w", COUNTS, 1000)
    Path("w/plug 2.pcp").write_text(
        "ImgNr\tRotPos\n" + "".join(f"{i + 1}\t{i * 60}.0\t1\n" for i in range(7))
    )


def tilt_series_with_mdoc():
    write_mrc("a.mrc", COUNTS)
    sections = "".join(f"[ZValue = {i}]\nTiltAngle = {i * 30}\n" for i in range(6))
    Path("a.mdoc").write_text("PixelSpacing = 2\n[T = Tilt axis angle = 85.0, binning = 1]\n" + sections)


def esrf_folder():
    write_series("e/a{:04}.edf", COUNTS)
    write_series("e/ref0000_{:04}.edf", COUNTS[:1] + 900)
    write_series("e/darkend{:04}.edf", COUNTS[:1] // 9)
    write_settings("e/a.info", {"TOMO_N": 6, "DARK_N": 9, "ScanRange": 180, "PixelSize": 1, "Energy": 20})


DECK = """scan = "scan.h5"\nrows = "1:8"\ncolumns = "2:19"\nbin = 2\nuse-views = "0:6:1"\ndrop-views = [1, 3]
zingers = 0.2\nrings = "all"\nring-width = 3\nbeam-hardening = [1, 0.1]\npaganin = 10\nenergy = 20
distance = 5\npixel-size = 0.01\nsize = [4, 4, 4]\nslices = "1:3"
angles = "0:180"\ncenter = "auto"\nair = "0:2"\n"""

FILTER_DECK = """volume = "format1.zarr"\ngaussian = 1.5\nkernel = "1,2,1"\nkernel-x = [1, 0, -1]
lowpass = 0.2\nrotate = 30\nbin = 2\npaganin = 10\nenergy = 20\ndistance = 5\nvoxel-size = 0.01\n"""


def stored_volumes():
    shutil.copytree(ROOT / "tests/stored", ".", dirs_exist_ok=True)
    Path("filter.toml").write_text(FILTER_DECK)


# For each file: how it is made, and the command that reads it.
CASES = {
    "deck.toml": (lambda: text_file("deck.toml", DECK), "inspect --config deck.toml"),
    "angles.txt": (
        lambda: text_file("angles.txt", "Angle\n0\n0\n36.0\n72\n108\n144\n180\n"),
        "inspect scan.h5 --angles angles.txt",
    ),
    "vectors.txt": (
        lambda: text_file("vectors.txt", "0,-50,0, 0,9,0, 1,0,0, 0,0,1\n" * 6),
        "inspect scan.h5 --vectors vectors.txt --geometry cone",
    ),
    "phantom.txt": (
        lambda: text_file("phantom.txt", "0.02 0 0 0 8 7 6 20\n0.03 3 -2 1.5 2 2 2\n"),
        "simulate -o out.h5 --phantom phantom.txt",
    ),
    "n/part 1.xtekct": (lambda: nikon_with("n/unused", ""), "inspect n"),
    "n/part 1.ang": (lambda: nikon_with("n/part 1.ang", "Proj\tAngle(deg)\n"), "inspect n"),
    "n/_ctdata.txt": (
        lambda: nikon_with("n/_ctdata.txt", "Projections\n6\nProjection\tAngle\n"),
        "inspect n",
    ),
    "s/bone~00.log": (
        lambda: write_skyscan("s", COUNTS, 1000, 40, **{"Optical Axis (line)": 4}),
        "inspect s",
    ),
    "f/scan settings.txt": (lambda: write_flexray("f", COUNTS, 1000, COR=9, VC=4), "inspect f"),
    "tilt.mrc": (lambda: write_mrc("tilt.mrc", COUNTS, 3), "inspect tilt.mrc --angles 0:180"),
    "t/0.tif": (lambda: write_images("t/{}.tif", COUNTS, rowsperstrip=4), f"inspect t {BEAM}"),
    "lzw.tif": (
        lambda: tifffile.imwrite("lzw.tif", COUNTS, compression="lzw", predictor=True, byteorder=">"),
        f"inspect lzw.tif {BEAM}",
    ),
    "tiles.tif": (
        lambda: tifffile.imwrite(
            "tiles.tif", COUNTS.astype("f4"), tile=(16, 16), compression="zlib", bigtiff=True
        ),
        f"inspect tiles.tif {BEAM} --rings all",
    ),
    "imagej.tif": (
        lambda: tifffile.imwrite("imagej.tif", COUNTS, imagej=True, truncate=True),
        f"inspect imagej.tif {BEAM}",
    ),
    "w/plug 2.pca": (lambda: write_waygate("w", COUNTS, 1000), "inspect w"),
    "w/plug 2.pcp": (waygate_with_log, "inspect w"),
    "a.mdoc": (tilt_series_with_mdoc, "inspect a.mrc"),
    "e/a.info": (esrf_folder, "inspect e"),
    "serialem.mrc": (
        lambda: write_tilt_series("serialem.mrc", COUNTS, "SerialEM", THETA, ["Tilt axis angle = 85"]),
        "inspect serialem.mrc",
    ),
    "fei.mrc": (lambda: write_tilt_series("fei.mrc", COUNTS, "FEI1", THETA, metres=1e-9), "inspect fei.mrc"),
    "p/0.png": (lambda: write_series("p/{}.png", COUNTS), f"inspect p {BEAM}"),
    "i/0.fits": (lambda: write_series("i/{}.fits", COUNTS), f"inspect i {BEAM}"),
    "d/0.edf": (lambda: write_series("d/{}.edf", COUNTS), f"inspect d {BEAM}"),
    "a.txrm": (
        lambda: write_txrm("a.txrm", COUNTS, THETA, COUNTS[0] + 900, [THETA / 99] * 2, ExpTimes=THETA + 99),
        "inspect a.txrm",
    ),
    "filter.toml": (stored_volumes, "filter --config filter.toml -o out.h5"),
    "format1.tif": (stored_volumes, "filter format1.tif -o out.h5"),
    "format1.mrc": (stored_volumes, "filter format1.mrc -o out.h5"),
    "format1.zarr/.zattrs": (stored_volumes, "filter format1.zarr -o out.h5"),
    "format1.zarr/0/.zarray": (stored_volumes, "filter format1.zarr -o out.h5"),
    "format1-sharded.zarr/zarr.json": (stored_volumes, "filter format1-sharded.zarr -o out.h5"),
    "format1-sharded.zarr/0/zarr.json": (stored_volumes, "filter format1-sharded.zarr -o out.h5"),
    "format1-sharded.zarr/0/c/0/0/0": (stored_volumes, "filter format1-sharded.zarr -o out.h5"),
}


@pytest.mark.parametrize("name", CASES)
def test_damaged_files(attempt, name):
    make, line = CASES[name]
    make()
    if name.endswith((".fits", ".txrm")):
        skip_without_library(name)
    assert attempt(line)
    whole = Path(name).read_bytes()
    damage = damage_bytes if name.endswith((".tif", ".mrc", ".png", ".fits", ".txrm", "/0")) else damage_text
    verdicts = set()
    for seed in range(ROUNDS):
        Path(name).write_bytes(damage(whole, random.Random(f"{name} {seed}")))
        verdicts.add(attempt(line))
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", ["LZ4", "Bitshuffle", "Blosc", "Zstd"])
def test_damaged_chunks(attempt, name):
    storage = getattr(pytest.importorskip("hdf5plugin"), name)()
    write_scan("scan.h5", COUNTS, THETA, chunks=COUNTS.shape, **storage)
    with h5py.File("scan.h5") as file:
        chunk = file["exchange/data"].id.get_chunk_info(0)
    whole = Path("scan.h5").read_bytes()
    before, after = whole[: chunk.byte_offset], whole[chunk.byte_offset + chunk.size :]
    verdicts = {attempt(f"inspect scan.h5 {BEAM}")}
    for seed in range(ROUNDS):
        damaged = damage_bytes(whole[len(before) :][: chunk.size], random.Random(f"{name} {seed}"))
        Path("scan.h5").write_bytes(before + damaged[: chunk.size].ljust(chunk.size, b"\0") + after)
        verdicts.add(attempt(f"inspect scan.h5 {BEAM}"))
    assert verdicts == {True, False}


def write_hdf5(layout):
    Path("scan.h5").unlink(missing_ok=True)
    if layout == "nexus":
        write_nxtomo(
            "scan.h5", COUNTS, [2, 1, 0, 0, 0, 1], THETA * 2.5, chunks=(2, 4, 20), compression="gzip"
        )
    elif layout == "cil":
        config = {
            "source/position": [0, -90, 0],
            "detector/position": [1, 9, 0],
            "rotation_axis/direction": [0, 0, 1],
        }
        write_cil("scan.h5", COUNTS / 900, "angle vertical horizontal", THETA, config=config, geometry="cone")
        return
    else:
        write_scan("scan.h5", COUNTS, THETA, COUNTS[:2] + 900, COUNTS[0] // 99)
    with h5py.File("scan.h5", "r+") as file:
        if layout == "nexus":
            for name in ("x_pixel_size", "distance", "x_rotation_axis_pixel_position"):
                file[f"entry/instrument/detector/{name}"] = 5.0
            for name in ("control/data", "sample/x_translation", "instrument/detector/count_time"):
                file[f"entry/{name}"] = THETA + 99
            flip = file.create_dataset("entry/instrument/detector/transformations/rz", data=180)
            flip.attrs.update({"transformation_type": "rotation", "vector": [0, 0, 1]})
        else:
            file.create_group("geometry").attrs.update({"beam": "parallel", "center": 9.0})
            file["process/acquisition/rotation/start"] = file["process/acquisition/rotation/step"] = 30


def damage_layout(file, dice):
    """Puts something else where a dataset, a group or an attribute was."""
    names = []
    file.visit(names.append)
    name = dice.choice(names)
    shape = tuple(dice.choice([0, 1, 2, 6, 9, 20]) for _ in range(dice.randrange(5)))
    values = [np.full(shape, dice.choice([0, 1, -1, 7, 1e300, np.nan, np.inf])), np.ones(shape, "i1"), "text"]
    values += [np.zeros(shape, "S3"), np.zeros(shape, "c8"), np.zeros(shape, "?"), h5py.Empty("f4")]
    kind = dice.randrange(6)
    if kind == 0:
        key = dice.choice(
            ["axes", "units", "beam", "center", "sod", "NX_class", "voxel_size", "vector", "dim0", "scale"]
        )
        file[name].attrs[key] = dice.choice([*values, "x:theta:y", "y:y:y", ["x", "y"], "rad", "cone"])
        return
    del file[name]
    if kind == 1:
        links = [h5py.SoftLink("/" + name), h5py.SoftLink("/"), h5py.SoftLink("/absent")]
        file[name] = dice.choice(
            [*links, h5py.ExternalLink("absent.h5", "a"), h5py.ExternalLink("scan.h5", name)]
        )
    elif kind == 2:
        vast = tuple(dice.choice([1, 6, 40000, 2**40]) for _ in range(dice.choice([1, 3])))
        file.create_dataset(name, vast if np.prod(vast, dtype=float) < 2**60 else (2**40,), "u2", chunks=True)
    elif kind == 3:
        layout = h5py.VirtualLayout(COUNTS.shape, "u2")
        layout[:] = h5py.VirtualSource(
            dice.choice([".", "absent.h5"]), dice.choice([name, *names]), COUNTS.shape
        )
        file.create_virtual_dataset(name, layout)
    elif kind == 4:
        file[name] = dice.choice(values)


@pytest.mark.parametrize("layout", ["nexus", "exchange", "cil"])
def test_damaged_hdf5_layouts(attempt, layout):
    verdicts = set()
    for seed in range(2 * ROUNDS):
        write_hdf5(layout)
        with h5py.File("scan.h5", "r+") as file:
            damage_layout(file, random.Random(f"{layout} {seed}"))
        verdicts.add(attempt("inspect scan.h5"))
    assert verdicts == {True, False}


@pytest.mark.parametrize("layout", ["nexus", "exchange"])
def test_damaged_hdf5_bytes(attempt, layout):
    write_hdf5(layout)
    whole = Path("scan.h5").read_bytes()
    verdicts = set()
    for seed in range(ROUNDS):
        Path("scan.h5").unlink()
        Path("scan.h5").write_bytes(damage_bytes(whole, random.Random(f"{layout} {seed}")))
        verdicts.add(attempt("inspect scan.h5"))
    assert verdicts == {True, False}
