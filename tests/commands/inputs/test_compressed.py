"""Scans in compressed chunks. h5py and hdf5plugin write them, and no plugin is offered to the program."""

import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from faults import needs_strace
from support import read, trace, write_scan

hdf5plugin = pytest.importorskip("hdf5plugin", reason="hdf5plugin writes the detectors' compressions")

SHAPE = (11, 37, 45)
FILTERS = {
    "gzip": {"compression": "gzip"},
    "shuffled gzip": {"compression": "gzip", "shuffle": True},
    "shuffle": {"shuffle": True},
    "lz4": hdf5plugin.LZ4(),
    "lz4 in blocks": hdf5plugin.LZ4(nbytes=500),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle lz4": hdf5plugin.Bitshuffle(),
    "bitshuffle zstd": hdf5plugin.Bitshuffle(nelems=136, cname="zstd"),
    "blosc": hdf5plugin.Blosc(),
    "blosc zstd": hdf5plugin.Blosc("zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
    "zstd": hdf5plugin.Zstd(),
    "shuffled zstd": {**hdf5plugin.Zstd(), "shuffle": True},
    "a checksum, which HDF5 itself reads": {"compression": "gzip", "fletcher32": True},
}


@pytest.fixture(autouse=True)
def no_plugins(monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", "/nowhere")


def samples(dtype, shape=SHAPE):
    """Half of the frames are noise over all bits, which no codec shortens."""
    random = np.random.default_rng(0)
    most = min(np.iinfo(dtype).max, 2**24) if np.dtype(dtype).kind in "iu" else 2000
    values = random.integers(0, most, shape, endpoint=True)
    values[::2] %= 7
    return (values - (3 if np.dtype(dtype).kind != "u" else 0)).astype(dtype)


def pixels(strata, options="", ranks=1):
    line = "preprocess scan.h5 --values line-integrals --self-check off --center 20 --angles 0:170"
    return strata.result(f"{line} --backend cpu {options}", ranks)


@pytest.mark.parametrize("name", FILTERS)
def test_each_filter_gives_the_samples(strata, name):
    for dtype, chunks in (("<u2", (1, 37, 45)), (">i4", (3, 16, 19)), ("<f4", (11, 1, 45))):
        stored = samples(dtype)
        write_scan("scan.h5", stored, chunks=chunks, **FILTERS[name])
        assert np.array_equal(pixels(strata), stored)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "<f2", ">f8", "<u8"])
def test_each_type_with_picked_views_rows_and_columns(strata, dtype, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    stored = samples(dtype, (40, 150, 131))
    write_scan("scan.h5", stored, chunks=(2, 70, 131), **FILTERS["bitshuffle lz4"])
    part = pixels(strata, "--use-views 1::3 --rows 5:141 --columns 2:100")
    assert np.array_equal(part, stored[1::3, 5:141, 2:100])


def test_a_chunk_that_skipped_its_filter_and_one_that_was_never_written(strata):
    stored = samples("<u2")
    with h5py.File("scan.h5", "w") as file:
        data = file.create_dataset(
            "exchange/data", SHAPE, "<u2", chunks=(1, 37, 23), fillvalue=9, **FILTERS["zstd"]
        )
        data[:, :, :23] = stored[:, :, :23]
        data.id.write_direct_chunk((4, 0, 0), stored[4, :, :23].tobytes(), filter_mask=1)
    stored[:, :, 23:] = 9
    assert np.array_equal(pixels(strata), stored)


@pytest.mark.parametrize("name", ["gzip", "lz4", "bitshuffle lz4", "blosc", "zstd"])
def test_a_damaged_chunk_is_refused(strata, name):
    write_scan("scan.h5", samples("<u2"), np.arange(11) * 16.0, chunks=(1, 37, 45), **FILTERS[name])
    with h5py.File("scan.h5", "r+") as file:
        chunks = file["exchange/data"].id
        chunks.write_direct_chunk((6, 0, 0), chunks.read_direct_chunk((6, 0, 0))[1][:-30])
    strata.refuses("recon scan.h5 -o out.h5 --values line-integrals", "frame 6 is damaged")


@pytest.mark.parametrize("layout", ["in turn", "interleaved"])
def test_a_virtual_dataset_of_compressed_files(strata, layout):
    stored = samples("<u2")
    whole = h5py.VirtualLayout(SHAPE, "<u2")
    for number, part in enumerate(np.s_[:6, 6:] if layout == "in turn" else np.s_[::2, 1::2]):
        with h5py.File(f"data_{number}.h5", "w") as file:
            file.create_dataset("data", data=stored[part], chunks=(1, 37, 45), **FILTERS["bitshuffle lz4"])
            whole[part] = h5py.VirtualSource(file["data"])
    with h5py.File("scan.h5", "w") as file:
        file.create_virtual_dataset("exchange/data", whole)
    assert np.array_equal(pixels(strata), stored)


def bytes_read(strata, line, ranks, name):
    """Of the files whose names hold `name`, by all ranks."""
    tracer = ["strace", "-f", "-ff", "-y", "-o", "calls", "-e", "trace=read,pread64", "-s", "0"]
    log = subprocess.run(
        [*tracer, *strata.command(line, ranks)], capture_output=True, text=True, check=True
    ).stdout
    total = 0
    for calls in Path().glob("calls.*"):
        total += sum(
            map(int, re.findall(rf"^\w+\(\d+<[^>]*{name}[^>]*>.* = (\d+)$", calls.read_text(), re.M))
        )
        calls.unlink()
    return total, log


@pytest.fixture
def tall(strata):
    """Its counts, which are also in scan.h5 with a chunk for each frame."""
    counts = np.random.default_rng(0).integers(3000, 4000, (60, 256, 40), "u2")
    write_scan("plain.h5", counts, np.arange(60) * 3.0)
    write_scan("scan.h5", counts, np.arange(60) * 3.0, chunks=(1, 256, 40), compression="gzip")
    return counts


FBP = "--algorithm fbp --open-beam 4000 --center 19.5 --self-check off"


@needs_strace
@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        ("--memory 1MiB", 1),
        ("--memory 1MiB --scratch .", 1),
        ("--view-groups 1", 3),
        ("--memory 600KiB --view-groups 1 --scratch . --rows 9:250 --right-handed", 2),
    ],
)
def test_blocks_and_ranks_decompress_each_chunk_once(strata, tall, options, ranks):
    expected = strata.result(f"recon plain.h5 {FBP} {options}", ranks)
    total, log = bytes_read(strata, f"recon scan.h5 -o once.h5 {FBP} {options}", ranks, "scan.h5")
    assert "--memory" not in options or log.count("Slices") > 2
    assert 0.9 < total / Path("scan.h5").stat().st_size < 1.25
    assert np.array_equal(read("once.h5"), expected)
    assert not list(Path().glob("*.partial"))


@needs_strace
def test_so_do_compressed_tiff_files(strata, tall):
    Path("scan").mkdir()
    for view, frame in enumerate(tall):
        tifffile.imwrite(f"scan/view_{view:03}.tif", frame, compression="zlib", rowsperstrip=256)
    total, _ = bytes_read(strata, f"recon scan -o once.h5 {FBP} --angles 0:177 --memory 1MiB", 1, "view_")
    assert 0.9 < total / sum(file.stat().st_size for file in Path("scan").iterdir()) < 1.25
    assert np.array_equal(read("once.h5"), strata.result(f"recon plain.h5 {FBP} --memory 1MiB"))


def test_a_scan_that_cannot_be_kept_is_read_again_with_advice(strata, tall):
    line = f"{FBP} --memory 700KiB --host-memory 2MiB"
    expected = strata.result(f"recon plain.h5 {line}")
    assert "--scratch" not in strata.log
    assert np.array_equal(strata.result(f"recon scan.h5 {line}"), expected)
    assert strata.log.count("decompressed more than once") == 1


def test_corrections_are_timed_apart_from_reading(strata, tall):
    def seconds(options):
        log = strata(f"recon plain.h5 -o out.h5 --overwrite --trace trace.json {FBP} {options}")
        assert re.search(r"Time .*: read .*, correct ", log)
        return trace()["ranks"][0]

    slow = seconds("--rings all --zingers 0.1")
    assert slow["correct_seconds"] > 3 * max(slow["read_seconds"], seconds("")["correct_seconds"])
